#include "client/connection/connection.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/security/credentials.h>
#include <grpcpp/support/sync_stream.h>

#include <algorithm>
#include <future>
#include <map>
#include <optional>
#include <set>
#include <thread>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "base/address.h"
#include "base/clock.h"
#include "base/mutex.h"
#include "client/connection/access.h"
#include "client/connection/channel.h"
#include "jobtracker/v1/leader_service.grpc.pb.h"
#include "proto/transport/rpc.h"

namespace jobtracker {
namespace {

using Channel = std::shared_ptr<grpc::Channel>;

constexpr Duration kRetryDelay = std::chrono::milliseconds(100);
constexpr Duration kMaxTryTime = std::chrono::seconds(15);
constexpr Duration kMaxWatchTime = std::chrono::seconds(30);
constexpr size_t kMaxTrackers = 32;

class GrpcConnection final : public Connection {
 public:
  GrpcConnection(ConnectionOptions options, const v1::Access& access)
      : options_(std::move(options)) {
    const MutexLock lock(mutex_);
    UseAccess(access);
    completer_ = std::thread([this] { CompleteCalls(); });
  }

  v1::Access access() override {
    const MutexLock lock(mutex_);
    v1::Access known = access_;
    for (const auto& [address, watcher] : watchers_) {
      if (address != options_.tracker &&
          std::ranges::count(known.trackers(), address) == 0) {
        known.add_trackers(address);
      }
    }
    return known;
  }

  ~GrpcConnection() override {
    std::map<std::string, std::thread> watchers;
    {
      const MutexLock lock(mutex_);
      closed_ = true;
      watchers.swap(watchers_);
      for (Try* open : tries_) open->context.TryCancel();
      changed_.notify_all();
    }
    for (auto& [address, watcher] : watchers) watcher.join();
    queue_.Shutdown();
    completer_.join();
  }

  void StartCall(const Message& request, Message* response, Duration timeout,
                 absl::AnyInvocable<void(absl::Status)> done) override {
    auto call = std::make_unique<AsyncTry>();
    call->done = std::move(done);
    const Channel channel = Begin(*call, timeout);
    call->reader =
        grpc::TemplatedGenericStub<Message, Message>(channel).PrepareUnaryCall(
            &call->context, MethodFor(request), request, &queue_);
    call->reader->StartCall();
    AsyncTry* tag = call.release();
    tag->reader->Finish(response, &tag->status, tag);
  }

  absl::Status Stream(const Message& first, Message& response,
                      absl::FunctionRef<absl::Status(Send)> produce) override {
    // gRPC has no generic stub for such a call, so this is as in generated
    // code.
    using grpc::internal::RpcMethod;
    const std::string path = MethodFor(first);
    const RpcMethod method(path.c_str(), RpcMethod::CLIENT_STREAMING);
    // A large job takes as long as it takes, so a try has no deadline.
    const auto try_once = [&](Duration) {
      Try attempt;
      const Channel channel = Begin(attempt, std::nullopt);
      const std::unique_ptr<grpc::ClientWriter<Message>> stream(
          grpc::internal::ClientWriterFactory<Message>::Create(
              channel.get(), method, &attempt.context, &response));
      const auto send = [&](const Message& part) {
        return stream->Write(part);
      };
      const absl::Status produced =
          send(first) ? produce(send) : absl::OkStatus();
      stream->WritesDone();
      const absl::Status status = End(attempt, stream->Finish());
      return produced.ok() ? status : produced;
    };
    // The timeout starts at the first failure, however long the upload took.
    absl::Status status = try_once({});
    if (IsTransient(status)) {
      status = Retry(CallOptions().retry_timeout, try_once);
    }
    return status;
  }

 private:
  struct Try {
    grpc::ClientContext context;
    std::string address;
    bool is_watch = false;
  };
  struct AsyncTry : Try {
    std::unique_ptr<grpc::ClientAsyncResponseReader<Message>> reader;
    grpc::Status status;
    absl::AnyInvocable<void(absl::Status)> done;
  };

  absl::Status CallInto(const Message& request, Message& response,
                        const CallOptions& options) override {
    return Retry(options.retry_timeout, [&](Duration time_left) {
      std::promise<absl::Status> promise;
      std::future<absl::Status> status = promise.get_future();
      StartCall(request, &response,
                options.wait + std::min(time_left, kMaxTryTime),
                [promise = std::move(promise)](absl::Status result) mutable {
                  promise.set_value(std::move(result));
                });
      return status.get();
    });
  }

  static absl::Status Retry(
      Duration retry_timeout,
      absl::FunctionRef<absl::Status(Duration)> try_once) {
    constexpr Duration kMinTryTime = std::chrono::seconds(1);
    const Time start = Now();
    while (true) {
      absl::Status status =
          try_once(std::max(retry_timeout - (Now() - start), kMinTryTime));
      if (!IsTransient(status) || Now() - start >= retry_timeout) return status;
      std::this_thread::sleep_for(kRetryDelay);
    }
  }

  // Registers a try, and returns its channel: to the current leader, unless the
  // try has an address already.
  Channel Begin(Try& attempt, std::optional<Duration> timeout) {
    const MutexLock lock(mutex_);
    if (attempt.address.empty()) attempt.address = leader_;
    attempt.context.AddMetadata(kAuthorizationMetadata,
                                kBearerPrefix + access_.token());
    if (timeout) {
      attempt.context.set_deadline(std::chrono::system_clock::now() + *timeout);
    }
    if (closed_) attempt.context.TryCancel();
    tries_.insert(&attempt);
    Channel& channel = channels_[attempt.address];
    if (channel == nullptr) {
      channel =
          Dial(attempt.address, access_.authority(), access_.server_name());
    }
    return channel;
  }

  absl::Status End(Try& attempt, const grpc::Status& result) {
    const MutexLock lock(mutex_);
    tries_.erase(&attempt);
    for (const absl::string_view address : absl::StrSplit(
             FindMetadata(attempt.context.GetServerTrailingMetadata(),
                          kTrackersMetadata),
             ',', absl::SkipEmpty())) {
      AddTracker(std::string(address));
    }
    absl::Status status = FromGrpc(result);
    any_call_succeeded_ |= status.ok();
    if (!IsTransient(status) || attempt.is_watch) return status;

    // A restarted tracker may have a new address, and one that was restored
    // from a backup has an older epoch.
    leader_epoch_ = 0;
    const v1::Access before = access_;
    if (const auto access = ReadAccessFile(options_.access_file);
        access.ok() && !options_.reads_file_once) {
      UseAccess(*access);
    }
    if (access_.authority() != before.authority() ||
        access_.server_name() != before.server_name()) {
      channels_.clear();
    } else if (IsWrongCertificate(status) && !any_call_succeeded_ &&
               watchers_.empty()) {
      // No retry would help. After a successful call, or with several trackers,
      // the right tracker may yet answer, here or at another address.
      return absl::UnauthenticatedError(
          Explain(attempt.address, status).message());
    }
    return Explain(attempt.address, status);
  }

  static absl::Status Explain(const std::string& address,
                              const absl::Status& status) {
    absl::string_view cause = status.message();
    if (absl::IsDeadlineExceeded(status)) cause = "it does not answer";
    if (IsWrongCertificate(status)) {
      cause =
          "its certificate has expired or is not the one that the access file "
          "expects; is the file another cluster's?";
    }
    if (absl::StartsWith(cause, "failed to connect") &&
        absl::StrContains(cause, "Connection refused")) {
      cause = "connection refused; is it running?";
    }
    return absl::UnavailableError(
        absl::StrCat("cannot use the tracker at ", address, ": ", cause));
  }

  void UseAccess(const v1::Access& access)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    const bool overridden = !options_.tracker.empty();
    // With several trackers, the watchers find the leader, not the file.
    if (access.address() != access_.address() && watchers_.empty()) {
      leader_ = overridden ? options_.tracker : access.address();
    }
    access_ = access;
    if (overridden || access.trackers_size() < 2) return;
    for (const std::string& address : access.trackers()) AddTracker(address);
  }

  void AddTracker(const std::string& address)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    if (closed_ || watchers_.contains(address) ||
        watchers_.size() == kMaxTrackers || !ParseHostPort(address).ok()) {
      return;
    }
    watchers_[address] = std::thread([this, address] { Watch(address); });
    AddTracker(leader_);
  }

  void SetLeader(const std::string& address, int epoch)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    if (epoch <= leader_epoch_) return;
    leader_epoch_ = epoch;
    leader_ = address;
    for (Try* open : tries_) {
      if (!open->is_watch && open->address != leader_) {
        open->context.TryCancel();
      }
    }
  }

  // Keeps a long poll open to one tracker, which answers it when it becomes the
  // leader.
  void Watch(const std::string& address) {
    mutex_.lock();
    while (!closed_) {
      v1::AwaitLeadershipRequest request;
      request.set_after_epoch(leader_epoch_);
      mutex_.unlock();
      Try attempt = {.address = address, .is_watch = true};
      v1::AwaitLeadershipResponse response;
      const auto stub =
          v1::LeaderService::NewStub(Begin(attempt, kMaxWatchTime));
      const absl::Status status = End(
          attempt, stub->AwaitLeadership(&attempt.context, request, &response));
      mutex_.lock();
      if (status.ok()) {
        SetLeader(address, response.epoch());
      } else {
        // Callers should get this error, not one about the old leader being
        // unreachable.
        if (absl::IsUnauthenticated(status) && leader_epoch_ == 0) {
          leader_ = address;
        }

        if (!closed_) changed_.wait_for(mutex_, 2 * kRetryDelay);
      }
    }
    mutex_.unlock();
  }

  void CompleteCalls() {
    void* tag = nullptr;
    bool ok = false;
    while (queue_.Next(&tag, &ok)) {
      const std::unique_ptr<AsyncTry> call(static_cast<AsyncTry*>(tag));
      call->done(End(*call, call->status));
    }
  }

  const ConnectionOptions options_;
  grpc::CompletionQueue queue_;
  std::thread completer_;

  Mutex mutex_;
  CondVar changed_;
  v1::Access access_ ABSL_GUARDED_BY(mutex_);
  std::string leader_ ABSL_GUARDED_BY(mutex_);
  int leader_epoch_ ABSL_GUARDED_BY(mutex_) = 0;
  std::map<std::string, Channel> channels_ ABSL_GUARDED_BY(mutex_);
  // Empty unless the cluster has several trackers.
  std::map<std::string, std::thread> watchers_ ABSL_GUARDED_BY(mutex_);
  std::set<Try*> tries_ ABSL_GUARDED_BY(mutex_);
  bool any_call_succeeded_ ABSL_GUARDED_BY(mutex_) = false;
  bool closed_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace

bool IsTransient(const absl::Status& status) {
  return absl::IsUnavailable(status) || absl::IsDeadlineExceeded(status) ||
         absl::IsCancelled(status);
}

absl::StatusOr<std::unique_ptr<Connection>> Connection::Open(
    const ConnectionOptions& options) {
  const std::string path = AccessFilePath(options.access_file);
  ASSIGN_OR_RETURN(const v1::Access access, ReadAccessFile(path));
  return std::make_unique<GrpcConnection>(
      ConnectionOptions{path, options.tracker, options.reads_file_once},
      access);
}

}  // namespace jobtracker
