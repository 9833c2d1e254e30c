#ifndef SCHEDULER_WORKERS_ROOM_INDEX_H_
#define SCHEDULER_WORKERS_ROOM_INDEX_H_

#include <algorithm>
#include <list>

#include "scheduler/dense_set.h"
#include "scheduler/resources/demand.h"
#include "scheduler/workers/worker.h"

namespace jobtracker {

using WorkerSet = DenseSet<Worker, &Worker::number>;

// For each demand that is watched, the workers that have room for it now.
// Without this, a task that needs memory or a label would be compared with
// every worker that has a free slot, which may be all of them.
class RoomIndex {
 public:
  // The result lasts until Unwatch has been called as often as this.
  const WorkerSet& Watch(const Demand& demand, const std::list<Worker>& all) {
    auto entry = std::ranges::find(entries_, demand, &Entry::demand);
    if (entry == entries_.end()) {
      entry = entries_.insert(entry, {demand});
      for (const Worker& worker : all) entry->Update(worker);
    }
    ++entry->watchers;
    return entry->workers;
  }

  void Unwatch(const WorkerSet& workers) {
    entries_.remove_if([&workers](Entry& entry) {
      return &entry.workers == &workers && --entry.watchers == 0;
    });
  }

  // Call it whenever the worker's available resources have changed.
  void Update(const Worker& worker) {
    for (Entry& entry : entries_) entry.Update(worker);
  }

  bool empty() const { return entries_.empty(); }

 private:
  struct Entry {
    void Update(const Worker& worker) {
      workers.Set(worker, worker.HasRoomFor(demand));
    }

    Demand demand;
    WorkerSet workers;
    int watchers = 0;
  };

  std::list<Entry> entries_;
};

}  // namespace jobtracker

#endif  // SCHEDULER_WORKERS_ROOM_INDEX_H_
