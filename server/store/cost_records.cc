#include "server/store/cost_records.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "server/store/records.h"

namespace jobtracker::records {
namespace {

void EncodeReads(const RemoteReads& reads, ProgramRecord::RemoteReads& out) {
  for (const RemoteReads::Vote& vote : reads.votes()) {
    out.add_slowdowns(vote.slowdown);
  }
  out.set_attempts(reads.attempts());
}

RemoteReads DecodeReads(const ProgramRecord::RemoteReads& stored) {
  return {std::span(stored.slowdowns().data(), stored.slowdowns_size()),
          stored.attempts()};
}

// The model divides by some of these, and sorts others.
bool IsSound(const ProgramRecord& record) {
  const auto is_amount = [](double value) {
    return std::isfinite(value) && value >= 0;
  };
  return std::ranges::all_of(
             std::initializer_list<double>{
                 record.total_weight(), record.mean_length(),
                 record.mean_seconds(), record.length_variance(),
                 std::abs(record.covariance()), record.squared_error()},
             is_amount) &&
         std::ranges::all_of(record.rack_local().slowdowns(), is_amount) &&
         std::ranges::all_of(record.off_rack().slowdowns(), is_amount) &&
         (record.mean_seconds() > 0) == (record.attempts() > 0) &&
         (record.total_weight() > 0) == (record.attempts() > 0) &&
         (record.attempts() > 0 || record.mean_length() == 0);
}

void EncodeAttemptCounts(const LearnedCosts::Attempts& attempts,
                         JobRecord::Costs::Attempts& out) {
  out.set_of_job(attempts.of_job);
  out.set_of_program(attempts.of_program);
  out.set_of_cluster(attempts.of_cluster);
}

LearnedCosts::Attempts DecodeAttemptCounts(
    const JobRecord::Costs::Attempts& stored) {
  return {stored.of_job(), stored.of_program(), stored.of_cluster()};
}

}  // namespace

ProgramRecord EncodeProgram(const Program& program) {
  ProgramRecord record;
  record.set_last_run_time_ms(ToMillis(program.last_run));
  record.set_attempts(program.attempts);
  record.set_local_attempts(program.local_attempts);
  record.set_waited_ms(program.trials.waited.count());
  record.set_remote_maps(program.trials.remote_maps);
  EncodeReads(program.rack_local, *record.mutable_rack_local());
  EncodeReads(program.off_rack, *record.mutable_off_rack());
  const Pace& pace = program.pace;
  record.set_total_weight(pace.total_weight);
  record.set_mean_length(pace.mean_length);
  record.set_mean_seconds(pace.mean_seconds);
  record.set_length_variance(pace.length_variance);
  record.set_covariance(pace.covariance);
  record.set_squared_error(pace.squared_error);
  return record;
}

absl::StatusOr<Program> DecodeProgram(const Row& row) {
  ASSIGN_OR_RETURN(const auto record, Parse<ProgramRecord>(row));
  if (!IsSound(record)) {
    return absl::DataLossError(absl::StrCat(row.key, " is damaged"));
  }
  return Program{
      {.pace = {.total_weight = record.total_weight(),
                .mean_length = record.mean_length(),
                .mean_seconds = record.mean_seconds(),
                .length_variance = record.length_variance(),
                .covariance = record.covariance(),
                .squared_error = record.squared_error()},
       .attempts = record.attempts(),
       .local_attempts = record.local_attempts(),
       .rack_local = DecodeReads(record.rack_local()),
       .off_rack = DecodeReads(record.off_rack()),
       .trials = {Duration(record.waited_ms()), record.remote_maps()}},
      FromMillis(record.last_run_time_ms())};
}

JobRecord::Costs EncodeCosts(const LearnedCosts& costs) {
  JobRecord::Costs out;
  out.set_fixed_seconds(costs.fixed_seconds);
  out.set_seconds_per_byte(costs.seconds_per_byte);
  out.set_rack_local_slowdown(costs.slowdown.rack_local);
  out.set_off_rack_slowdown(costs.slowdown.off_rack);
  EncodeAttemptCounts(costs.time_attempts, *out.mutable_time_attempts());
  EncodeAttemptCounts(costs.rack_local_attempts,
                      *out.mutable_rack_local_attempts());
  EncodeAttemptCounts(costs.off_rack_attempts,
                      *out.mutable_off_rack_attempts());
  return out;
}

LearnedCosts DecodeCosts(const JobRecord::Costs& stored) {
  return {stored.fixed_seconds(),
          stored.seconds_per_byte(),
          {stored.rack_local_slowdown(), stored.off_rack_slowdown()},
          DecodeAttemptCounts(stored.time_attempts()),
          DecodeAttemptCounts(stored.rack_local_attempts()),
          DecodeAttemptCounts(stored.off_rack_attempts())};
}

}  // namespace jobtracker::records
