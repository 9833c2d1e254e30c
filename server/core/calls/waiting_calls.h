#ifndef SERVER_CORE_CALLS_WAITING_CALLS_H_
#define SERVER_CORE_CALLS_WAITING_CALLS_H_

#include <map>
#include <optional>
#include <utility>

#include "absl/container/btree_set.h"
#include "base/time.h"

namespace jobtracker {

// Calls that wait for their answers, indexed by key and by deadline.
template <typename Key, typename Call>
class WaitingCalls {
 public:
  struct Entry {
    Time deadline;
    Call call;
  };

  // `key` must not be waiting already.
  void Add(const Key& key, Time deadline, Call call) {
    entries_.emplace(key, Entry{deadline, std::move(call)});
    deadlines_.emplace(deadline, key);
  }

  const Call* Find(const Key& key) const {
    const auto found = entries_.find(key);
    return found == entries_.end() ? nullptr : &found->second.call;
  }

  std::optional<Call> Take(Key key) {
    auto node = entries_.extract(key);
    if (node.empty()) return std::nullopt;
    deadlines_.erase({node.mapped().deadline, key});
    return std::move(node.mapped().call);
  }

  // Removes each call whose deadline is not after `now`, and passes its key and
  // the call to `handle`.
  template <typename Handler>
  void Expire(Time now, Handler handle) {
    while (!deadlines_.empty() && next_deadline() <= now) {
      const Key key = deadlines_.begin()->second;
      deadlines_.erase(deadlines_.begin());
      handle(key, std::move(entries_.extract(key).mapped().call));
    }
  }

  Time next_deadline() const {
    return deadlines_.empty() ? kNever : deadlines_.begin()->first;
  }
  const std::map<Key, Entry>& entries() const { return entries_; }
  // The calls may be changed through this, but not the keys or deadlines.
  std::map<Key, Entry>& entries() { return entries_; }

 private:
  std::map<Key, Entry> entries_;
  absl::btree_set<std::pair<Time, Key>> deadlines_;
};

}  // namespace jobtracker

#endif  // SERVER_CORE_CALLS_WAITING_CALLS_H_
