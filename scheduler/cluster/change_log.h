#ifndef SCHEDULER_CLUSTER_CHANGE_LOG_H_
#define SCHEDULER_CLUSTER_CHANGE_LOG_H_

#include <deque>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "scheduler/costs/experience.h"
#include "scheduler/job/job_in_progress.h"
#include "scheduler/types.h"
#include "scheduler/workers/data_hosts.h"
#include "splitmeta/ids.h"

namespace jobtracker {

// What must be stored, all or nothing. The pointers hold until the next event.
struct Changes {
  struct Job {
    const JobInProgress* job;
    std::vector<const Attempt*> attempts;
  };

  Batch batch = 0;
  std::vector<Job> jobs;
  // Null for a session that has ended.
  std::map<SessionId, std::shared_ptr<const WorkerInfo>> workers;
  // Whether each of these hosts is now drained.
  std::map<std::string, bool> drained_hosts;
  // By name. One with no directories is forgotten.
  std::map<std::string, DataHost> data_hosts;
  // By name. Null for one that is forgotten.
  std::map<std::string, std::shared_ptr<const Program>> programs;
};

// Gathers changes into numbered batches for the store, and remembers who waits
// for which batch. Changes made now go into the open batch.
class ChangeLog {
 public:
  // Those whose batches have just been stored, each with its batch.
  struct Waiters {
    std::vector<std::pair<Batch, SessionId>> workers;
    std::vector<std::pair<Batch, JobId>> jobs;
  };

  Batch open_batch() const { return open_batch_; }
  bool IsStored(Batch batch) const { return batch <= stored_batch_; }
  bool HasChanges() const;
  // Whether a job or a worker is held up until some batch is stored.
  bool has_waiters() const { return !jobs_.empty() || !workers_.empty(); }

  // At most once for each job and batch.
  void SaveJob(JobInProgress& job) { unsaved_jobs_.push_back(&job); }
  // `info` is null for a session that has ended.
  void SaveWorker(SessionId session, std::shared_ptr<const WorkerInfo> info) {
    open_.workers[session] = std::move(info);
  }
  void SaveDrained(const std::string& host, bool drained) {
    open_.drained_hosts[host] = drained;
  }
  void SaveDataHost(const DataHost& host) {
    open_.data_hosts[host.name] = host;
  }
  // `program` is null for one that is forgotten.
  void SaveProgram(const std::string& name,
                   std::shared_ptr<const Program> program) {
    open_.programs[name] = std::move(program);
  }

  // These return the open batch, and have it written even if it stays empty.
  // The last two also have OnStored name the waiter.
  Batch AwaitOpenBatch();
  Batch AwaitOpenBatchForJob(const JobId& job);
  Batch AwaitOpenBatchForWorker(SessionId worker);

  // Closes the open batch.
  Changes TakeChanges();
  Waiters OnStored(Batch batch);

 private:
  Batch open_batch_ = 1;
  Batch stored_batch_ = 0;
  bool open_batch_is_awaited_ = false;
  Changes open_;
  std::vector<JobInProgress*> unsaved_jobs_;

  std::deque<std::pair<Batch, JobId>> jobs_;
  std::deque<std::pair<Batch, SessionId>> workers_;
};

}  // namespace jobtracker

#endif  // SCHEDULER_CLUSTER_CHANGE_LOG_H_
