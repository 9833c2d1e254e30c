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
#include <mutex>
#include <optional>
#include <set>
#include <thread>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "base/clock.h"
#include "base/status.h"
#include "base/text.h"
#include "client/connection.h"
#include "storage/file_system.h"
#include "worker/shuffle/shuffle_client.h"

namespace jobtracker {
namespace {

constexpr size_t kFetchThreads = 5;
constexpr Duration kListingWait = std::chrono::seconds(1);
// A worker is out of reach after this many tries, over at least this long.
constexpr int kFetchTries = 3;
constexpr Duration kFetchPatience = std::chrono::seconds(5);
constexpr Duration kFetchPause = std::chrono::milliseconds(200);
// If one map's output fails so often, the fault is probably this worker's.
constexpr int kFailuresPerMap = 3;
// So it is if this many others are out of reach, and none has answered.
constexpr size_t kUnreachableWhenCutOff = 2;

class Fetcher {
 public:
  Fetcher(const Assignment& task, std::string scratch)
      : task_(task),
        scratch_(std::move(scratch)),
        client_(ShuffleClient::Create(task.launch.shuffle_key())) {
    listing_.set_attempt_id(task.launch.attempt_id());
    listing_.set_wait_ms(kListingWait.count());
  }

  absl::StatusOr<std::vector<FetchedOutput>> Run() {
    task_.channel.OnStop([this] { client_->Cancel(); });
    const absl::Cleanup forget = [this] { task_.channel.OnStop(nullptr); };
    while (std::ssize(fetched_) < task_.spec.map_count()) {
      ASSIGN_OR_RETURN(const v1::ListMapOutputsResponse page,
                       task_.channel.ListMapOutputs(listing_));
      listing_.clear_failures();
      listing_.set_epoch(page.epoch());
      listing_.set_cursor(page.cursor());
      RETURN_IF_ERROR(FetchPage(page));
      // Blaming them all would run every map again. A later attempt, on another
      // host, gives the second opinion.
      if (task_.id.number == 0 && !has_reached_another_ &&
          unreachable_.size() >= kUnreachableWhenCutOff) {
        return absl::UnavailableError("this worker reaches no other: " +
                                      listing_.failures(0).reason());
      }
    }
    std::vector<FetchedOutput> outputs;
    for (auto& [map, output] : fetched_) {
      if (!output.attempt_id.empty()) outputs.push_back(std::move(output));
    }
    return outputs;
  }

 private:
  using Output = v1::ListMapOutputsResponse::Output;

  // The file that one thread appends to.
  struct Spool {
    std::string path;
    UniqueFd file;
    int64_t size = 0;
  };

  // Each thread takes one worker at a time. Reduces start at different ones.
  absl::Status FetchPage(const v1::ListMapOutputsResponse& page) {
    std::vector<std::map<int32_t, const Output*>> by_source(
        page.sources_size());
    for (const Output& output : page.outputs()) {
      if (fetched_.contains(output.map())) continue;
      if (output.attempt_id().empty()) {
        fetched_[output.map()] = {};
      } else {
        by_source.at(output.source())[output.map()] = &output;
      }
    }
    std::atomic<size_t> taken = 0;
    const auto work = [&](size_t thread) -> absl::Status {
      for (size_t turn = 0; (turn = taken++) < by_source.size();) {
        const size_t source = (turn + task_.id.task.index) % by_source.size();
        RETURN_IF_ERROR(FetchFrom(page.sources(static_cast<int>(source)),
                                  by_source[source], thread));
      }
      return absl::OkStatus();
    };
    std::vector<std::future<absl::Status>> helpers;
    for (size_t thread = 1; thread < std::min(kFetchThreads, by_source.size());
         ++thread) {
      helpers.push_back(std::async(std::launch::async, work, thread));
    }
    absl::Status status = work(0);
    for (std::future<absl::Status>& helper : helpers)
      status.Update(helper.get());
    return status;
  }

  absl::Status FetchFrom(const v1::ShuffleEndpoint& source,
                         const std::map<int32_t, const Output*>& outputs,
                         size_t thread) {
    Spool& spool = spools_[thread];
    if (!spool.file.is_open()) {
      spool.path = JoinPath(scratch_, absl::StrCat("fetched-", thread));
      ASSIGN_OR_RETURN(spool.file,
                       OpenFile(spool.path, O_WRONLY | O_CREAT | O_EXCL, 0600));
    }
    absl::Status fault;
    for (const auto& [map, output] : outputs) {
      Segment segment;
      // A worker that is out of reach is not waited for again and again.
      if (!IsTransient(fault)) {
        ASSIGN_OR_RETURN(segment,
                         Copy(source, output->attempt_id(), spool, fault));
      }
      RETURN_IF_ERROR(task_.channel.KeepAlive());
      const std::lock_guard lock(mutex_);
      if (IsTransient(fault)) unreachable_.insert(source.address());
      if (fault.ok()) {
        has_reached_another_ |= !IsOwn(source);
        fetched_[map] = {output->attempt_id(), std::move(segment)};
        task_.channel.NoteProgress(kFetchProgress *
                                   static_cast<double>(fetched_.size()) /
                                   task_.spec.map_count());
        continue;
      }
      const std::string reason =
          absl::StrCat("cannot fetch ", output->attempt_id(), " from ",
                       source.address(), ": ", fault.message(),
                       IsTransient(fault)
                           ? " (is that worker up, and its --advertise right?)"
                           : "");
      if (++failures_[map] == kFailuresPerMap)
        return absl::UnavailableError(reason);
      v1::ListMapOutputsRequest::Failure& failure = *listing_.add_failures();
      failure.set_attempt_id(output->attempt_id());
      failure.set_reason(ToValidUtf8(reason));
    }
    return absl::OkStatus();
  }

  // An error that is the map's, or its worker's, goes into `fault`.
  absl::StatusOr<Segment> Copy(const v1::ShuffleEndpoint& source,
                               const std::string& attempt_id, Spool& spool,
                               absl::Status& fault) {
    v1::ReadMapOutputRequest request;
    request.set_attempt_id(attempt_id);
    request.set_partition(task_.id.task.index);
    Segment segment = {spool.path, spool.size};
    std::optional<SegmentCheck> check;
    do {
      const absl::StatusOr<v1::ReadMapOutputResponse> piece =
          ReadPatiently(source, request);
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

  absl::StatusOr<v1::ReadMapOutputResponse> ReadPatiently(
      const v1::ShuffleEndpoint& source,
      const v1::ReadMapOutputRequest& request) {
    const Time start = Now();
    for (int tries = 1;; ++tries) {
      RETURN_IF_ERROR(task_.channel.KeepAlive());
      if (IsOwn(source)) {
        return task_.workshop.map_outputs.Read(request,
                                               task_.launch.shuffle_key());
      }
      absl::StatusOr<v1::ReadMapOutputResponse> piece =
          client_->Read(source, request);
      const bool is_busy = absl::IsResourceExhausted(piece.status());
      const bool may_recover =
          IsTransient(piece.status()) &&
          (tries < kFetchTries || Now() - start < kFetchPatience);
      if (!may_recover && !(is_busy && Now() - start < std::chrono::minutes(1)))
        return piece;
      std::this_thread::sleep_for(kFetchPause);
    }
  }

  bool IsOwn(const v1::ShuffleEndpoint& source) const {
    return source.authority() == task_.workshop.shuffle.authority();
  }

  const Assignment& task_;
  const std::string scratch_;
  const std::unique_ptr<ShuffleClient> client_;
  std::array<Spool, kFetchThreads> spools_;

  // Guards the rest while a page is being fetched. Both maps are by map number.
  std::mutex mutex_;
  v1::ListMapOutputsRequest listing_;
  std::map<int32_t, FetchedOutput> fetched_;
  std::map<int32_t, int> failures_;
  std::set<std::string> unreachable_;
  bool has_reached_another_ = false;
};

}  // namespace

absl::StatusOr<std::vector<FetchedOutput>> FetchMapOutputs(
    const Assignment& reduce, const std::string& scratch) {
  return Fetcher(reduce, scratch).Run();
}

}  // namespace jobtracker
