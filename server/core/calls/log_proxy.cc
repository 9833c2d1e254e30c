#include "server/core/calls/log_proxy.h"

#include <algorithm>
#include <utility>

namespace jobtracker {

void LogProxy::Add(SessionId session, v1::LogRequest request, Time now,
                   ChunkReply reply) {
  constexpr Duration kTimeout = std::chrono::seconds(3);
  request.set_request_id(++last_request_id_);
  fetches_.Add(last_request_id_, now + kTimeout,
               {session, std::move(request), std::move(reply)});
}

bool LogProxy::HasNewRequestFor(SessionId session) const {
  return std::ranges::any_of(fetches_.entries(), [session](const auto& entry) {
    const Fetch& fetch = entry.second.call;
    return fetch.session == session && !fetch.was_sent;
  });
}

void LogProxy::AddRequestsTo(SessionId session,
                             v1::HeartbeatResponse& response) {
  for (auto& [request_id, entry] : fetches_.entries()) {
    if (entry.call.session != session) continue;
    *response.add_log_requests() = entry.call.request;
    entry.call.was_sent = true;
  }
}

void LogProxy::OnAnswers(SessionId session,
                         std::vector<v1::LogAnswer> answers) {
  for (v1::LogAnswer& answer : answers) {
    const Fetch* fetch = fetches_.Find(answer.request_id());
    if (fetch == nullptr || fetch->session != session) continue;
    std::optional<v1::LogChunk> chunk;
    if (answer.has_chunk()) chunk = std::move(*answer.mutable_chunk());
    fetches_.Take(answer.request_id())->reply.Send(std::move(chunk));
  }
}

Time LogProxy::AnswerDue(Time now) {
  fetches_.Expire(now, [](int64_t, Fetch fetch) {
    fetch.reply.Send(absl::DeadlineExceededError("does not answer"));
  });
  return fetches_.next_deadline();
}

}  // namespace jobtracker
