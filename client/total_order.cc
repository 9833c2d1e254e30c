#include "client/total_order.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/status.h"
#include "catalog/table_format.h"
#include "client/logs.h"
#include "splitmeta/key_fields.h"

namespace jobtracker {
namespace {

// The input is sampled at evenly spaced places. Even if it is sorted, a
// reduce's share is then right to within about an eighth.
constexpr int64_t kPlacesPerReduce = 16;
constexpr int64_t kMaxPlaces = 2000;
// What is read at a place, if its split can be cut.
constexpr int64_t kPieceBytes = 1 << 20;

// Empty splits, and items, count too.
double SizeOf(const TaskSplitMetaInfo& meta) {
  return static_cast<double>(std::max<int64_t>(meta.input_data_length, 1));
}

class SplitSampler {
 public:
  SplitSampler(const PreparedJob& job, SampleJob& sample)
      : job_(job), sample_(sample), writer_(SIZE_MAX) {}

  absl::Status Run() && {
    double total = 0;
    RETURN_IF_ERROR(ForEachSplit(
        job_.splits, "", [&total](const TaskSplitMetaInfo& meta, auto&&...) {
          total += SizeOf(meta);
        }));
    spacing_ =
        total / static_cast<double>(std::min(
                    kPlacesPerReduce * job_.spec.reduce_count(), kMaxPlaces));
    RETURN_IF_ERROR(ForEachSplit(job_.splits, "",
                                 std::bind_front(&SplitSampler::Visit, this)));
    sample_.job.splits = std::move(writer_).Finish();
    return job_.spec.command().reads_table() ? MapToPartitions()
                                             : absl::OkStatus();
  }

 private:
  void Visit(const TaskSplitMetaInfo& meta,
             const std::vector<std::string>& host_names,
             const InputSplit& split) {
    const double size = SizeOf(meta);
    // From the split's start.
    std::vector<double> places;
    for (; (passed_places_ + 0.5) * spacing_ < passed_ + size;
         ++passed_places_) {
      places.push_back((passed_places_ + 0.5) * spacing_ - passed_);
    }
    passed_ += size;
    ++number_;
    if (places.empty()) return;

    std::vector<std::string> hosts;
    for (const LocationIndex at : meta.locations) {
      hosts.push_back(host_names[at]);
    }
    const auto count = static_cast<double>(places.size());
    if (!job_.splits_can_be_cut || split.ranges.size() != 1 ||
        size <= count * kPieceBytes) {
      // A split that is larger than the spacing is never passed over.
      Add(split, meta.input_data_length, hosts, std::max(spacing_ / size, 1.0));
      return;
    }
    for (const double place : places) {
      InputSplit piece = split;
      piece.ranges.front().start +=
          static_cast<int64_t>(std::min(place, size - kPieceBytes));
      piece.ranges.front().length = kPieceBytes;
      Add(piece, kPieceBytes, hosts, spacing_ / kPieceBytes);
    }
  }

  void Add(const InputSplit& split, int64_t length,
           const std::vector<std::string>& hosts, double weight) {
    writer_.Add(split, length, hosts);
    sample_.weights.push_back(weight);
    origins_.push_back(number_);
  }

  // A table's partitions go by the splits' numbers, which have changed.
  absl::Status MapToPartitions() {
    v1::TableInput whole;
    whole.ParseFromString(job_.table_input);
    v1::TableInput sampled = whole;
    sampled.clear_partitions();
    for (const int32_t origin : origins_) {
      ASSIGN_OR_RETURN(const auto* partition, PartitionOfSplit(whole, origin));
      v1::TableInput::Partition& added = *sampled.add_partitions() = *partition;
      added.set_first_split(sampled.partitions_size() - 1);
    }
    sample_.job.table_input = sampled.SerializeAsString();
    return absl::OkStatus();
  }

  const PreparedJob& job_;
  SampleJob& sample_;
  SplitWriter writer_;
  double spacing_ = 0;
  double passed_ = 0;
  int passed_places_ = 0;
  // Of the split being visited, and of the one that each sampled split is from.
  int32_t number_ = -1;
  std::vector<int32_t> origins_;
};

struct SampledKey {
  std::string key;
  // How many of the whole job's lines it stands for.
  double lines;
};

absl::Status ReadKeys(Connection& tracker, const v1::Attempt& attempt,
                      double weight, std::vector<SampledKey>& keys) {
  ASSIGN_OR_RETURN(const LogText log,
                   ReadLog(tracker, attempt, v1::LOG_STREAM_STDOUT, 0));
  const std::vector<absl::string_view> lines =
      absl::StrSplit(absl::StripSuffix(log.text, "\n"), '\n');
  double count = 0;
  if (log.missing_bytes > 0 || !absl::SimpleAtod(lines.front(), &count)) {
    return absl::DataLossError(absl::StrCat("the keys that ", attempt.host(),
                                            " sampled are lost; submit again"));
  }
  for (size_t i = 1; i < lines.size(); ++i) {
    keys.push_back({std::string(lines[i]),
                    weight * count / static_cast<double>(lines.size() - 1)});
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<SampledKey>> ReadSample(
    Connection& tracker, const std::string& id,
    const std::vector<double>& weights) {
  v1::ListTasksRequest request;
  request.set_job_id(id);
  std::vector<SampledKey> keys;
  size_t map = 0;
  RETURN_IF_ERROR(tracker.ForEachPage<v1::ListTasksResponse>(
      request, [&](const v1::ListTasksResponse& page) -> absl::Status {
        for (const v1::Task& task : page.tasks()) {
          if (map == weights.size()) break;
          const double weight = weights[map++];
          const auto done =
              std::ranges::find(task.attempts(), v1::ATTEMPT_STATE_SUCCEEDED,
                                &v1::Attempt::state);
          // The job may tolerate failed maps.
          if (done == task.attempts().end()) continue;
          RETURN_IF_ERROR(ReadKeys(tracker, *done, weight, keys));
        }
        return absl::OkStatus();
      }));
  return keys;
}

}  // namespace

absl::StatusOr<SampleJob> PrepareSampleJob(const PreparedJob& job) {
  SampleJob sample = {{.spec = job.spec,
                       .shipped_paths = job.shipped_paths,
                       .file_systems = job.file_systems}};
  v1::JobSpec& spec = sample.job.spec;
  spec.set_name("sample keys for " + spec.name());
  spec.clear_output();
  spec.clear_output_mode();
  spec.clear_key();
  spec.clear_reduce_count();
  spec.mutable_command()->clear_output_table();
  spec.mutable_command()->set_samples_keys(true);
  RETURN_IF_ERROR(SplitSampler(job, sample).Run());
  return sample;
}

absl::Status SetBoundaryKeys(Connection& tracker, const std::string& sample_id,
                             const SampleJob& sample, v1::JobSpec& spec) {
  v1::CommandJob& command = *spec.mutable_command();
  ASSIGN_OR_RETURN(const KeyFields order,
                   KeyFields::Parse(command.comparator_options(),
                                    command.key_field_separator()));
  ASSIGN_OR_RETURN(std::vector<SampledKey> keys,
                   ReadSample(tracker, sample_id, sample.weights));
  std::ranges::stable_sort(keys, [&](const SampledKey& a, const SampledKey& b) {
    return order.Compare(a.key, b.key) < 0;
  });
  double total = 0;
  for (const SampledKey& key : keys) total += key.lines;
  const double share = total / spec.reduce_count();
  double before = 0;
  for (const SampledKey& key : keys) {
    while (command.boundary_keys_size() + 1 < spec.reduce_count() &&
           before + key.lines / 2 >=
               share * (command.boundary_keys_size() + 1)) {
      command.add_boundary_keys(key.key);
    }
    before += key.lines;
  }
  return absl::OkStatus();
}

}  // namespace jobtracker
