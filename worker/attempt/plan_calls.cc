#include "worker/attempt/plan_calls.h"

#include <string>
#include <vector>

#include "base/files.h"
#include "base/status.h"
#include "catalog/table_format.h"
#include "client/upload.h"
#include "splitmeta/input_split.h"
#include "splitmeta/job_files.h"

namespace jobtracker {

PlanCalls::PlanCalls(const AttemptContext& attempt) : attempt_(attempt) {
  claim_.set_session(attempt.channel.session());
  claim_.set_attempt_id(attempt.launch.attempt_id());
}

template <typename Response>
absl::StatusOr<Response> PlanCalls::Persist(
    absl::FunctionRef<absl::StatusOr<Response>()> call) {
  absl::StatusOr<Response> answer;
  RETURN_IF_ERROR(attempt_.channel.Await([&] {
    answer = call();
    return !IsTransient(answer.status());
  }));
  return answer;
}

absl::StatusOr<v1::ListDataHostsResponse> PlanCalls::ListDataHosts(
    const v1::ListDataHostsRequest& request) {
  v1::ListHostsForPlanRequest question;
  *question.mutable_attempt() = claim_;
  *question.mutable_request() = request;
  return Persist<v1::ListDataHostsResponse>([&] {
    return attempt_.worker.tracker().Call<v1::ListDataHostsResponse>(question);
  });
}

absl::StatusOr<v1::ListRacksResponse> PlanCalls::ListRacks() {
  v1::ListRacksRequest question;
  *question.mutable_attempt() = claim_;
  return Persist<v1::ListRacksResponse>([&] {
    return attempt_.worker.tracker().Call<v1::ListRacksResponse>(question);
  });
}

absl::Status PlanCalls::SubmitPlan() {
  v1::SubmitPlanRequest first;
  *first.mutable_attempt() = claim_;
  ASSIGN_OR_RETURN(const std::string spec,
                   ReadFile(JoinPath(attempt_.scratch(), kJobFileName)));
  if (!first.mutable_spec()->ParseFromString(spec)) {
    return absl::DataLossError("its plan is damaged");
  }
  std::vector<UploadedFile> files;
  const auto add = [&](absl::string_view prefix, absl::string_view name) {
    const auto read = [this, name](PieceSink take) -> absl::Status {
      ASSIGN_OR_RETURN(
          const auto file,
          LocalFileSystem().Open(JoinPath(attempt_.scratch(), name), 0));
      return file->ForEachPiece(take);
    };
    files.push_back({absl::StrCat(prefix, name), read});
  };
  add("", kMetaInfoFileName);
  add("", kSplitFileName);
  if (attempt_.spec.command().reads_table()) {
    add(kShippedFilePrefix, kTableInputFile);
  }
  return Persist<v1::SubmitPlanResponse>([&] {
           return UploadFiles<v1::SubmitPlanResponse>(attempt_.worker.tracker(),
                                                      first, files);
         })
      .status();
}

}  // namespace jobtracker
