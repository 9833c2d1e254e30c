#include "worker/shuffle/fetcher.h"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <future>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <thread>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "base/clock.h"
#include "base/mutex.h"
#include "base/status.h"
#include "base/text.h"
#include "client/connection/connection.h"
#include "splitmeta/task_progress.h"
#include "storage/file_system.h"
#include "worker/shuffle/shuffle_client.h"

namespace jobtracker {
namespace {

constexpr size_t kFetchThreads = 5;
constexpr Duration kListingWait = std::chrono::seconds(1);
// A worker is out of reach after this many tries, over at least this long.
constexpr int kFetchTries = 3;
constexpr Duration kFetchRetryTime = std::chrono::seconds(5);
constexpr Duration kFetchPause = std::chrono::milliseconds(200);
// If this many attempts of one map cannot be fetched, the fault is probably
// this worker's.
constexpr int kFailuresPerMap = 3;
// The most unreachable maps that one call reports to the tracker.
constexpr int kFailuresPerListing = 5000;
constexpr size_t kMaxReasonBytes = 1000;

class Fetcher {
 public:
  explicit Fetcher(const AttemptContext& attempt)
      : attempt_(attempt),
        client_(ShuffleClient::Create(attempt.launch.shuffle_key())) {}

  absl::StatusOr<std::vector<FetchedOutput>> Run() {
    attempt_.channel.OnStop([this] { client_->Cancel(); });
    const absl::Cleanup unregister = [this] {
      attempt_.channel.OnStop(nullptr);
    };
    while (!HasAll()) {
      ASSIGN_OR_RETURN(const v1::ListMapOutputsResponse page,
                       attempt_.channel.ListMapOutputs(NextListing()));
      epoch_ = page.epoch();
      cursor_ = page.cursor();
      RETURN_IF_ERROR(FetchAll(TakeWanted(page)));
    }
    const MutexLock lock(mutex_);
    std::vector<FetchedOutput> outputs;
    for (auto& [map, output] : fetched_) {
      if (!output.attempt_id.empty()) outputs.push_back(std::move(output));
    }
    return outputs;
  }

 private:
  // The outputs to fetch from one worker: an attempt ID for each map number.
  struct Wanted {
    v1::ShuffleEndpoint source;
    std::map<int32_t, std::string> attempts;
    // It was out of reach the last time, so one try will do.
    bool was_out_of_reach = false;
  };

  // The file that one thread appends to.
  struct Spool {
    std::string path;
    UniqueFd file;
    int64_t size = 0;
  };

  bool HasAll() {
    const MutexLock lock(mutex_);
    return std::ssize(fetched_) >= attempt_.spec.map_count();
  }

  v1::ListMapOutputsRequest NextListing() {
    const MutexLock lock(mutex_);
    v1::ListMapOutputsRequest listing = std::exchange(next_listing_, {});
    listing.set_attempt_id(attempt_.launch.attempt_id());
    listing.set_wait_ms(kListingWait.count());
    listing.set_epoch(epoch_);
    listing.set_cursor(cursor_);
    return listing;
  }

  // The outputs in `page`, and those that were out of reach before and that
  // `page` does not replace.
  std::vector<Wanted> TakeWanted(const v1::ListMapOutputsResponse& page) {
    const MutexLock lock(mutex_);
    std::map<std::string, Wanted> by_worker = std::exchange(out_of_reach_, {});
    for (auto& [authority, earlier] : by_worker) {
      for (const auto& output : page.outputs()) {
        earlier.attempts.erase(output.map());
      }
    }
    std::map<int32_t, const v1::ListMapOutputsResponse::Output*> latest;
    for (const auto& output : page.outputs()) latest[output.map()] = &output;
    for (const auto& [map, output] : latest) {
      if (fetched_.contains(map)) continue;
      if (output->attempt_id().empty()) {
        fetched_[map] = {};
        continue;
      }
      const v1::ShuffleEndpoint& source = page.sources().at(output->source());
      Wanted& wanted = by_worker[source.authority()];
      if (wanted.attempts.empty()) wanted.source = source;
      wanted.attempts[map] = output->attempt_id();
    }
    std::vector<Wanted> all;
    for (auto& [authority, wanted] : by_worker) {
      if (!wanted.attempts.empty()) all.push_back(std::move(wanted));
    }
    return all;
  }

  // Each thread takes one worker at a time. Each reduce starts at a different
  // worker, to spread the load.
  absl::Status FetchAll(const std::vector<Wanted>& all) {
    std::atomic<size_t> taken = 0;
    const auto work = [&](size_t thread) -> absl::Status {
      for (size_t next = 0; (next = taken++) < all.size();) {
        RETURN_IF_ERROR(FetchFrom(
            all[(next + attempt_.id.task.index) % all.size()], thread));
      }
      return absl::OkStatus();
    };
    std::vector<std::future<absl::Status>> helpers;
    for (size_t thread = 1; thread < std::min(kFetchThreads, all.size());
         ++thread) {
      helpers.push_back(std::async(std::launch::async, work, thread));
    }
    absl::Status status = work(0);
    for (std::future<absl::Status>& helper : helpers) {
      status.Update(helper.get());
    }
    return status;
  }

  absl::Status FetchFrom(const Wanted& wanted, size_t thread) {
    absl::Status fault;
    for (const auto& [map, attempt_id] : wanted.attempts) {
      Segment segment;
      if (IsOwn(wanted.source)) {
        segment = CheckInPlace(attempt_id, fault);
      } else if (!IsTransient(fault)) {
        // Once a worker is out of reach, its other outputs are not tried.
        ASSIGN_OR_RETURN(segment, Copy(wanted, attempt_id, thread, fault));
      }
      RETURN_IF_ERROR(attempt_.channel.KeepAlive());
      const MutexLock lock(mutex_);
      if (!fault.ok()) {
        RETURN_IF_ERROR(RecordFailure(wanted.source, map, attempt_id, fault));
        continue;
      }
      fetched_[map] = {attempt_id, std::move(segment)};
      attempt_.channel.ReportProgress(kFetchShareOfProgress *
                                      static_cast<double>(fetched_.size()) /
                                      attempt_.spec.map_count());
    }
    return absl::OkStatus();
  }

  // An error means that the reduce gives up.
  absl::Status RecordFailure(const v1::ShuffleEndpoint& source, int32_t map,
                             const std::string& attempt_id,
                             const absl::Status& fault)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    const bool is_out_of_reach = IsTransient(fault);
    const std::string reason = absl::StrCat(
        "cannot fetch ", attempt_id, " from ", source.address(), ": ",
        fault.message().substr(0, kMaxReasonBytes),
        is_out_of_reach ? " (is that worker up, and its --advertise right?)"
                        : "");
    failed_attempts_[map].insert(attempt_id);
    if (std::ssize(failed_attempts_[map]) >= kFailuresPerMap) {
      return absl::UnavailableError(reason);
    }
    if (is_out_of_reach) {
      // Try it again later: the tracker may wait for another reduce to report
      // the same before it reruns the map.
      Wanted& again = out_of_reach_[source.authority()];
      if (!std::exchange(again.was_out_of_reach, true)) again.source = source;
      again.attempts[map] = attempt_id;
      if (next_listing_.failures_size() >= kFailuresPerListing) {
        return absl::OkStatus();
      }
    }
    v1::ListMapOutputsRequest::Failure& failure = *next_listing_.add_failures();
    failure.set_attempt_id(attempt_id);
    failure.set_reason(ToValidUtf8(reason));
    failure.set_out_of_reach(is_out_of_reach);
    return absl::OkStatus();
  }

  v1::ReadMapOutputRequest RequestFor(const std::string& attempt_id) const {
    v1::ReadMapOutputRequest request;
    request.set_attempt_id(attempt_id);
    request.set_partition(attempt_.id.task.index);
    return request;
  }

  Segment CheckInPlace(const std::string& attempt_id, absl::Status& fault) {
    absl::StatusOr<Segment> segment =
        attempt_.worker.map_outputs().CheckInPlace(
            RequestFor(attempt_id), attempt_.launch.shuffle_key(),
            attempt_.keep_alive());
    fault = segment.status();
    return std::move(segment).value_or(Segment());
  }

  // Appends one map's segment to the thread's spool. An error of the map's
  // output or worker goes into `fault`; only a local one is returned.
  absl::StatusOr<Segment> Copy(const Wanted& wanted,
                               const std::string& attempt_id, size_t thread,
                               absl::Status& fault) {
    Spool& spool = spools_[thread];
    if (!spool.file.is_open()) {
      spool.path =
          JoinPath(attempt_.scratch(), absl::StrCat("fetched-", thread));
      ASSIGN_OR_RETURN(spool.file,
                       OpenFile(spool.path, O_WRONLY | O_CREAT | O_EXCL, 0600));
    }
    v1::ReadMapOutputRequest request = RequestFor(attempt_id);
    Segment segment = {spool.path, spool.size};
    std::optional<SegmentCheck> check;
    do {
      const absl::StatusOr<v1::ReadMapOutputResponse> piece =
          ReadWithRetries(wanted, request);
      fault = piece.status();
      if (!fault.ok()) return segment;
      if (!check) {
        segment.size = std::max<int64_t>(0, piece->size());
        segment.raw_size = piece->raw_size();
        check.emplace(segment.size);
      }
      if (piece->data().empty()) break;
      check->Take(piece->data());
      RETURN_IF_ERROR(
          Annotate(spool.path, WriteAll(spool.file.get(), piece->data())));
      spool.size += std::ssize(piece->data());
      request.set_offset(spool.size - segment.offset);
    } while (request.offset() < segment.size);
    fault = check->Finish();
    return segment;
  }

  absl::StatusOr<v1::ReadMapOutputResponse> ReadWithRetries(
      const Wanted& wanted, const v1::ReadMapOutputRequest& request) {
    const v1::ShuffleEndpoint& source = wanted.source;
    const Time start = Now();
    for (int tries = 1;; ++tries) {
      RETURN_IF_ERROR(attempt_.channel.KeepAlive());
      absl::StatusOr<v1::ReadMapOutputResponse> piece =
          client_->Read(source, request);
      const bool is_busy = absl::IsResourceExhausted(piece.status());
      const bool may_recover =
          IsTransient(piece.status()) && !wanted.was_out_of_reach &&
          (tries < kFetchTries || Now() - start < kFetchRetryTime);
      if (!may_recover &&
          !(is_busy && Now() - start < std::chrono::minutes(1))) {
        return piece;
      }
      std::this_thread::sleep_for(kFetchPause);
    }
  }

  bool IsOwn(const v1::ShuffleEndpoint& source) const {
    return source.authority() == attempt_.worker.shuffle_endpoint().authority();
  }

  const AttemptContext& attempt_;
  const std::unique_ptr<ShuffleClient> client_;
  std::array<Spool, kFetchThreads> spools_;

  // From the tracker's last answer.
  int32_t epoch_ = 0;
  int64_t cursor_ = 0;

  Mutex mutex_;
  // These two are by map number.
  std::map<int32_t, FetchedOutput> fetched_ ABSL_GUARDED_BY(mutex_);
  std::map<int32_t, std::set<std::string>> failed_attempts_
      ABSL_GUARDED_BY(mutex_);
  // To be tried again, by ShuffleEndpoint.authority.
  std::map<std::string, Wanted> out_of_reach_ ABSL_GUARDED_BY(mutex_);
  // Holds the failures that the tracker is yet to hear of.
  v1::ListMapOutputsRequest next_listing_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace

absl::StatusOr<std::vector<FetchedOutput>> FetchMapOutputs(
    const AttemptContext& reduce) {
  return Fetcher(reduce).Run();
}

}  // namespace jobtracker
