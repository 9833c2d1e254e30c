#ifndef WORKER_DISK_DISK_ROOM_H_
#define WORKER_DISK_DISK_ROOM_H_

#include <cstdint>
#include <optional>
#include <string>

#include "base/files.h"

namespace jobtracker {

// The two things that a disk can run out of.
enum class DiskUnit { kBytes, kFiles };

inline int64_t AmountOf(DiskUnit unit, const DiskSpace& space) {
  return unit == DiskUnit::kBytes ? space.bytes : space.files;
}

// How much room a disk has. The file counts are 0 if it has no limit on files.
struct DiskRoom {
  // Nothing if the file system does not report it.
  static std::optional<DiskRoom> Of(const std::string& path);

  // What has run out, if anything has.
  std::optional<DiskUnit> Shortage() const;

  DiskSpace capacity;
  DiskSpace free;
  // With less than this free, it counts as full.
  DiskSpace reserve;
};

}  // namespace jobtracker

#endif  // WORKER_DISK_DISK_ROOM_H_
