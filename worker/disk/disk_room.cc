#include "worker/disk/disk_room.h"

#include <sys/statvfs.h>

#include <algorithm>

namespace jobtracker {
namespace {

// The reserve is a twentieth of the disk, up to kLargestReserve.
constexpr int64_t kReserveDivisor = 20;
constexpr DiskSpace kLargestReserve = {.bytes = 64 << 20, .files = 256};

// Some file systems report the largest unsigned number, which would overflow.
int64_t ToAmount(double amount) {
  return static_cast<int64_t>(std::min(amount, 0x1p62));
}

}  // namespace

std::optional<DiskRoom> DiskRoom::Of(const std::string& path) {
  struct statvfs disk = {};
  if (statvfs(path.c_str(), &disk) != 0 || disk.f_blocks == 0) {
    return std::nullopt;
  }
  const auto space = [&disk](double blocks, double files) {
    return DiskSpace{ToAmount(blocks * static_cast<double>(disk.f_frsize)),
                     ToAmount(files)};
  };
  const DiskSpace capacity = space(disk.f_blocks, disk.f_files);
  return DiskRoom{
      .capacity = capacity,
      .free = space(disk.f_bavail, disk.f_favail),
      .reserve = {
          std::min(capacity.bytes / kReserveDivisor, kLargestReserve.bytes),
          std::min(capacity.files / kReserveDivisor, kLargestReserve.files)}};
}

std::optional<DiskUnit> DiskRoom::Shortage() const {
  if (free.bytes < reserve.bytes) return DiskUnit::kBytes;
  if (free.files < reserve.files) return DiskUnit::kFiles;
  return std::nullopt;
}

}  // namespace jobtracker
