#ifndef WORKER_RESOURCES_ALLOCATOR_H_
#define WORKER_RESOURCES_ALLOCATOR_H_

#include <atomic>
#include <cstdint>
#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "base/mutex.h"
#include "jobtracker/v1/job.pb.h"
#include "worker/process/environment.h"
#include "worker/resources/offer.h"

namespace jobtracker {

// Knows how much memory a worker's attempts hold, and which named units. The
// tracker only counts units, so none is given twice whatever becomes of it.
// Thread-safe.
class Allocator {
 public:
  // What one attempt holds. Destroy it once the attempt's processes are gone.
  class Holding {
   public:
    Holding(const Holding&) = delete;
    Holding& operator=(const Holding&) = delete;
    ~Holding();

    // They tell the attempt's processes which units are theirs.
    const Environment& variables() const { return variables_; }

   private:
    friend class Allocator;

    Holding(Allocator& allocator, int64_t memory)
        : allocator_(allocator), memory_(memory) {}

    Allocator& allocator_;
    const int64_t memory_;
    std::vector<const std::string*> units_;
    Environment variables_;
  };

  explicit Allocator(Offer offer) : offer_(std::move(offer)) {}

  const Offer& offer() const { return offer_; }
  // The offered memory that no attempt holds.
  int64_t unreserved_memory() const { return offer_.memory - reserved_memory_; }

  // Fails if too few named units are free, which the tracker does not allow.
  absl::StatusOr<std::unique_ptr<Holding>> Take(const v1::Resources& needed);

 private:
  // Adds to `holding`, and returns the units' names, with commas.
  absl::StatusOr<std::string> TakeUnits(const std::vector<std::string>& names,
                                        int64_t count, Holding& holding);

  const Offer offer_;
  std::atomic<int64_t> reserved_memory_ = 0;
  Mutex mutex_;
  // Each points into `offer_`.
  std::set<const std::string*> held_units_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace jobtracker

#endif  // WORKER_RESOURCES_ALLOCATOR_H_
