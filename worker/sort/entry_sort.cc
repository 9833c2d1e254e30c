// Comparing two lines costs two misses in the processor's cache. So lines are
// sorted as numbers instead, by seven bytes at a time: first by the seven that
// follow what all have in common, and then each group that ties by the next.

#include "worker/sort/entry_sort.h"

#include <endian.h>

#include <algorithm>
#include <boost/sort/pdqsort/pdqsort.hpp>
#include <cstring>
#include <vector>

namespace jobtracker {
namespace {

using Entries = std::span<SortEntry>;

constexpr size_t kBytesInRank = 7;
// Smaller groups are sorted by comparing their lines.
constexpr size_t kSmallestRankedGroup = 8;
constexpr size_t kEntriesPrefetched = 16;

// Entries whose lines are the same before `depth`.
struct Group {
  // What is yet to be compared of the key or, if the keys tie, of the line.
  absl::string_view Rest(const SortEntry& entry, const char* text) const {
    return {text + entry.offset + depth,
            (keys_tie ? entry.size : entry.key_size) - depth};
  }

  Entries entries;
  size_t depth = 0;
  bool keys_tie = false;
};

// The first seven bytes, padded with zeros, and then how many there are. So a
// text that ends comes before one that goes on with zeros.
uint64_t RankOf(absl::string_view bytes) {
  const size_t size = std::min(bytes.size(), kBytesInRank);
  uint64_t first = 0;
  std::memcpy(&first, bytes.data(), sizeof(first));
  return (be64toh(first) & ~(UINT64_MAX >> (8 * size))) | size;
}

size_t BytesIn(uint64_t rank) { return rank & 0xff; }

// Then calls `take(entries)` for each run of equal ranks.
template <typename Take>
void SortByRank(Entries entries, Take take) {
  boost::sort::pdqsort_branchless(
      entries.begin(), entries.end(),
      [](const SortEntry& a, const SortEntry& b) { return a.rank < b.rank; });
  while (!entries.empty()) {
    size_t size = 1;
    while (size < entries.size() && entries[size].rank == entries[0].rank) {
      ++size;
    }
    take(entries.first(size));
    entries = entries.subspan(size);
  }
}

void SortByComparing(Entries entries, const char* text,
                     const SortSettings& settings) {
  std::ranges::sort(entries, [&](const SortEntry& a, const SortEntry& b) {
    return settings.ComesBefore(a.In(text), b.In(text));
  });
}

// How many more bytes the whole group has in common.
size_t CommonPrefixSize(const Group& group, const char* text) {
  absl::string_view common = group.Rest(group.entries.front(), text);
  for (const SortEntry& entry : group.entries) {
    const absl::string_view rest = group.Rest(entry, text);
    if (rest.substr(0, common.size()) == common) continue;
    common = common.substr(
        0, std::ranges::mismatch(common, rest).in1 - common.begin());
    if (common.empty()) break;
  }
  return common.size();
}

void SetRanks(const Group& group, const char* text) {
  const Entries entries = group.entries;
  for (size_t i = 0; i < entries.size(); ++i) {
    if (i + kEntriesPrefetched < entries.size()) {
      __builtin_prefetch(
          group.Rest(entries[i + kEntriesPrefetched], text).data());
    }
    entries[i].rank = RankOf(group.Rest(entries[i], text));
  }
}

void SortByBytes(Entries entries, const char* text,
                 const SortSettings& settings) {
  // Not by recursion, since groups can nest as deep as lines are long.
  for (std::vector<Group> unsorted = {{entries}}; !unsorted.empty();) {
    Group group = unsorted.back();
    unsorted.pop_back();
    group.depth += CommonPrefixSize(group, text);
    SetRanks(group, text);
    SortByRank(group.entries, [&](Entries tied) {
      const size_t bytes = BytesIn(tied.front().rank);
      const bool has_ended = bytes < kBytesInRank;
      if (tied.size() == 1 || (has_ended && group.keys_tie)) return;
      if (tied.size() < kSmallestRankedGroup) {
        SortByComparing(tied, text, settings);
      } else {
        unsorted.push_back(
            {tied, group.depth + bytes, group.keys_tie || has_ended});
      }
    });
  }
}

}  // namespace

void SortEntries(Entries entries, const char* text,
                 const SortSettings& settings) {
  SortByRank(entries, [&](Entries of_partition) {
    const uint64_t partition = of_partition.front().rank;
    if (settings.orders_by_bytes()) {
      SortByBytes(of_partition, text, settings);
    } else {
      SortByComparing(of_partition, text, settings);
    }
    for (SortEntry& entry : of_partition) entry.rank = partition;
  });
}

}  // namespace jobtracker
