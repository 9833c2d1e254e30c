// Parts of the messages that an attempt process is sent.

#ifndef WORKER_ATTEMPT_PROCESS_MESSAGES_H_
#define WORKER_ATTEMPT_PROCESS_MESSAGES_H_

#include "absl/status/statusor.h"
#include "jobtracker/attempt/attempt.pb.h"
#include "worker/process/environment.h"
#include "worker/process/status_messages.h"

namespace jobtracker {

inline void AddVariables(
    const Environment& variables,
    google::protobuf::RepeatedPtrField<attempt_process::Order::Variable>& out) {
  for (const auto& [name, value] : variables) {
    attempt_process::Order::Variable& variable = *out.Add();
    variable.set_name(name);
    variable.set_value(value);
  }
}

template <typename Response>
attempt_process::Answer AnswerWith(const absl::StatusOr<Response>& response) {
  attempt_process::Answer answer;
  *answer.mutable_status() = ToMessage(response.status());
  if (response.ok()) answer.set_response(response->SerializeAsString());
  return answer;
}

}  // namespace jobtracker

#endif  // WORKER_ATTEMPT_PROCESS_MESSAGES_H_
