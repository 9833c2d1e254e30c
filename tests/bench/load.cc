// Imitates many workers, over real connections. They run nothing.
//
// usage: load splits DIRECTORY SPLITS HOSTS ARE_UNEVEN
//        load workers ACCESS_FILE WORKERS CONNECTIONS TASK_MS TASKS

#include <grpcpp/grpcpp.h>
#include <sys/resource.h>

#include <chrono>
#include <cstdlib>
#include <deque>
#include <iostream>
#include <memory>
#include <queue>
#include <string>
#include <vector>

#include "absl/synchronization/mutex.h"
#include "base/json.h"
#include "base/time.h"
#include "client/connection/access.h"
#include "client/connection/channel.h"
#include "client/planning/staging.h"
#include "jobtracker/v1/worker_service.grpc.pb.h"
#include "proto/transport/rpc.h"
#include "tests/bench/workload.h"

namespace jobtracker::bench {
namespace {

using Clock = std::chrono::system_clock;
using Stub = v1::WorkerService::Stub;

void Check(const absl::Status& status) {
  if (status.ok()) return;
  std::cerr << status << "\n";
  std::_Exit(1);
}

struct Imitation {
  Stub* stub = nullptr;
  // Its next heartbeat, which has all that it holds.
  v1::HeartbeatRequest request;
  // When each of its slots that is now empty came free.
  std::deque<Clock::time_point> freed;
};

struct Call {
  Imitation& worker;
  int64_t sequence;
  grpc::ClientContext context;
  v1::HeartbeatResponse response;
  grpc::Status status;
};

struct Ending {
  Clock::time_point time;
  Imitation* worker;
  uint64_t ticket;
  bool operator<(const Ending& other) const { return time > other.time; }
};

class Load {
 public:
  Load(const v1::Access& access, int workers, int connections,
       Duration task_time)
      : authorization_(kBearerPrefix + access.token()),
        task_time_(task_time),
        workers_(workers) {
    for (int i = 0; i < workers; ++i) {
      if (i < connections)
        stubs_.push_back(v1::WorkerService::NewStub(
            Dial(access.address(), access.authority(), access.server_name())));
      workers_[i].stub = stubs_[i % connections].get();
      Register(i);
      while (Handle(Clock::now())) {
      }
    }
  }

  // Prints a line of figures for each `period`, and stops after `tasks`.
  void Run(int64_t tasks, Duration period) {
    std::cout << "{}" << std::endl;
    while (assigned_ == 0) Handle(Clock::now() + period);
    for (int64_t before = 0; assigned_ < tasks; before = assigned_) {
      const Clock::time_point start = Clock::now();
      while (assigned_ < tasks && Clock::now() < start + period) {
        Handle(std::min(start + period, endings_.empty()
                                            ? Clock::time_point::max()
                                            : endings_.top().time));
        EndTasks();
      }
      std::ranges::sort(refills_);
      std::cout
          << ToText(
                 {{"assigned", assigned_ - before},
                  {"seconds",
                   std::chrono::duration<double>(Clock::now() - start).count()},
                  {"refill_ms", refills_}})
          << std::endl;
      refills_.clear();
    }
  }

 private:
  void Register(int number) {
    v1::RegisterRequest request;
    v1::WorkerInfo& info = *request.mutable_worker();
    info.set_worker_id(HostName(number));
    info.set_host(HostName(number));
    info.set_rack(RackName(number));
    info.set_map_slots(kSlotsPerWorker);
    info.add_runners("command");
    grpc::ClientContext context;
    context.AddMetadata(kAuthorizationMetadata, authorization_);
    v1::RegisterResponse response;
    Imitation& worker = workers_[number];
    Check(FromGrpc(worker.stub->Register(&context, request, &response)));
    worker.request.set_session(response.session());
    Beat(worker);
  }

  void Beat(Imitation& worker) {
    worker.request.set_sequence(worker.request.sequence() + 1);
    auto* call = new Call{worker, worker.request.sequence()};
    call->context.AddMetadata(kAuthorizationMetadata, authorization_);
    call->context.set_deadline(Clock::now() + std::chrono::minutes(1));
    worker.stub->AsyncHeartbeat(&call->context, worker.request, &queue_)
        ->Finish(&call->response, &call->status, call);
  }

  // Returns whether an answer came in time.
  bool Handle(Clock::time_point deadline) {
    void* tag = nullptr;
    bool ok = false;
    if (queue_.AsyncNext(&tag, &ok, deadline) !=
        grpc::CompletionQueue::GOT_EVENT)
      return false;
    const std::unique_ptr<Call> call(static_cast<Call*>(tag));
    Check(FromGrpc(call->status));
    if (call->sequence == call->worker.request.sequence())
      Obey(call->worker, call->response);
    return true;
  }

  void Obey(Imitation& worker, const v1::HeartbeatResponse& orders) {
    auto& held = *worker.request.mutable_attempts();
    held.erase(std::remove_if(held.begin(), held.end(),
                              [&orders](const v1::AttemptReport& report) {
                                return std::ranges::count(orders.acknowledged(),
                                                          report.attempt_id()) >
                                       0;
                              }),
               held.end());
    for (const v1::Launch& launch : orders.launches()) {
      ++assigned_;
      v1::AttemptReport& report = *held.Add();
      report.set_attempt_id(launch.attempt_id());
      report.set_ticket(launch.ticket());
      report.set_slots(launch.slots());
      const bool is_instant = task_time_ == Duration::zero();
      report.set_state(is_instant ? v1::ATTEMPT_STATE_SUCCEEDED
                                  : v1::ATTEMPT_STATE_RUNNING);
      if (!is_instant) Start(worker, launch);
    }
    Beat(worker);
  }

  void Start(Imitation& worker, const v1::Launch& launch) {
    const Clock::time_point now = Clock::now();
    Clock::duration time = task_time_;
    if (worker.freed.empty()) {
      // A slot's first task is cut short, so that the ends are spread out.
      time = Clock::duration(launch.ticket() % time.count());
    } else {
      refills_.push_back(
          std::chrono::duration<double, std::milli>(now - worker.freed.front())
              .count());
      worker.freed.pop_front();
    }
    endings_.push({now + time, &worker, launch.ticket()});
  }

  void EndTasks() {
    for (; !endings_.empty() && endings_.top().time <= Clock::now();
         endings_.pop()) {
      const auto [time, worker, ticket] = endings_.top();
      for (v1::AttemptReport& report : *worker->request.mutable_attempts()) {
        if (report.ticket() == ticket)
          report.set_state(v1::ATTEMPT_STATE_SUCCEEDED);
      }
      worker->freed.push_back(time);
      Beat(*worker);
    }
  }

  const std::string authorization_;
  const Duration task_time_;
  grpc::CompletionQueue queue_;
  std::vector<std::unique_ptr<Stub>> stubs_;
  std::vector<Imitation> workers_;
  std::priority_queue<Ending> endings_;
  int64_t assigned_ = 0;
  std::vector<double> refills_;
};

int Main(const std::vector<std::string>& words) {
  const auto number = [&words](size_t position) {
    return std::stoi(words.at(position));
  };
  if (words.at(0) == "splits") {
    FileSystems file_systems;
    Check(WriteStagingDirectory(
        file_systems, words.at(1),
        RandomSplits(number(2), number(3), number(4) != 0)));
    return 0;
  }
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  rlimit files = {};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
  Load load(ReadAccessFile(words.at(1)).value(), number(2), number(3),
            Duration(number(4)));
  load.Run(number(5), std::chrono::seconds(1));
  // Its calls are still parked.
  std::_Exit(0);
}

}  // namespace

}  // namespace jobtracker::bench

int main(int argc, char** argv) {
  return jobtracker::bench::Main({argv + 1, argv + argc});
}
