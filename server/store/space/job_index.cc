#include "server/store/space/job_index.h"

namespace jobtracker {

void JobIndex::Add(const JobId& id, const std::string& user,
                   std::optional<Time> finish) {
  for (Orders* orders : {&of_all_, &of_user_[user]}) {
    orders->by_id.insert(id);
    if (finish) orders->by_finish.emplace(*finish, id);
  }
}

void JobIndex::Remove(const JobId& id, const std::string& user,
                      std::optional<Time> finish) {
  Orders& own = of_user_[user];
  for (Orders* orders : {&of_all_, &own}) {
    orders->by_id.erase(id);
    if (finish) orders->by_finish.erase({*finish, id});
  }
  if (own.by_id.empty()) of_user_.erase(user);
}

void JobIndex::ForEach(const JobRange& range,
                       absl::FunctionRef<bool(const JobId&)> visit) const {
  const Orders* orders = OrdersOf(range.user);
  if (orders == nullptr) return;
  if (range.after && range.before && *range.after >= *range.before) return;
  const std::set<JobId>& ids = orders->by_id;
  auto first = range.after ? ids.upper_bound(*range.after) : ids.begin();
  auto last = range.before ? ids.lower_bound(*range.before) : ids.end();
  while (first != last) {
    if (!visit(range.newest_first ? *--last : *first++)) return;
  }
}

std::vector<JobId> JobIndex::LastEnded(const std::string& user,
                                       size_t most) const {
  std::vector<JobId> ids;
  const Orders* orders = OrdersOf(user);
  if (orders == nullptr) return ids;
  for (auto at = orders->by_finish.rbegin();
       at != orders->by_finish.rend() && ids.size() < most; ++at) {
    ids.push_back(at->second);
  }
  return ids;
}

const JobIndex::Orders* JobIndex::OrdersOf(const std::string& user) const {
  if (user.empty()) return &of_all_;
  const auto found = of_user_.find(user);
  return found == of_user_.end() ? nullptr : &found->second;
}

}  // namespace jobtracker
