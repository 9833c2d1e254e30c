// Where each record of records.proto lives, and the way from the scheduler's
// changes to records.
//
//   cluster                          ClusterRecord
//   restored                         empty; the store comes from a backup
//   secrets                          SecretsRecord
//   credential/NAME                  CredentialRecord
//   tracker/ADDRESS                  TrackerRecord
//   worker/SESSION                   WorkerRecord
//   drained/HOST                     empty
//   data/HOST                        DataHostRecord
//   program/NAME                     ProgramRecord
//   upload/JOB                       empty; the job is half stored or deleted
//   head/JOB                         JobRecord
//   size/JOB                         SizeRecord
//   job-secrets/JOB                  JobSecrets of the API, until the job ends
//   job/JOB/attempts/EPOCH/BATCH     AttemptsRecord
//   job/JOB/file/CHUNK/NAME          bytes; NAME is a FileRevisions::StoredName
//   job/JOB/logs/ATTEMPT             LogTailsRecord

#ifndef SERVER_STORE_RECORDS_H_
#define SERVER_STORE_RECORDS_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/status.h"
#include "scheduler/cluster/change_log.h"
#include "server/store/records.pb.h"
#include "server/store/store.h"
#include "splitmeta/ids.h"

namespace jobtracker::records {

inline constexpr const char* kClusterKey = "cluster";
inline constexpr const char* kRestoredKey = "restored";
inline constexpr const char* kSecretsKey = "secrets";
inline constexpr const char* kCredentials = "credential/";
inline constexpr const char* kTrackers = "tracker/";
inline constexpr const char* kWorkers = "worker/";
inline constexpr const char* kDrainedHosts = "drained/";
inline constexpr const char* kDataHosts = "data/";
inline constexpr const char* kPrograms = "program/";
inline constexpr const char* kUploads = "upload/";
inline constexpr const char* kHeads = "head/";
inline constexpr const char* kSizes = "size/";
inline constexpr const char* kJobSecrets = "job-secrets/";

// Keys of jobs sort as their IDs do.
std::string UploadKey(const JobId& job);
std::string HeadKey(const JobId& job);
std::string SizeKey(const JobId& job);
std::string JobSecretsKey(const JobId& job);
std::string JobPrefix(const JobId& job);
std::string AttemptsPrefix(const JobId& job);
std::string FileKey(const JobId& job, absl::string_view name, int64_t chunk);
std::string LogTailsKey(const AttemptId& attempt);
// The job that a key of one of the last seven kinds belongs to.
std::optional<JobId> JobOfKey(absl::string_view key);

enum class KeyKind : uint8_t {
  kHead,
  // Part of job.split or of a shipped file, which only running tasks need.
  kTaskFile,
  kLogTails,
  // Any other key under a JobPrefix.
  kJobRecord,
  kOther
};
KeyKind KindOfKey(absl::string_view key);

// How an enumerator of the scheduler's is stored.
template <typename Enum>
constexpr int32_t Number(Enum value) {
  return static_cast<int32_t>(value);
}

inline bool HasEnded(const JobRecord& record) {
  return record.summary().state() >= Number(JobState::kSucceeded);
}

inline FileRevisions FilesOf(const JobRecord& record) {
  return {{record.file_revisions().begin(), record.file_revisions().end()}};
}

JobSummary SummaryOf(const JobInProgress& job);

// Adds the deletion of everything stored for a job.
void DeleteJob(const JobId& job, WriteBatch& batch);

WriteBatch Encode(const Changes& changes, int epoch);

// kDataLoss if it does not parse.
template <typename Record>
absl::StatusOr<Record> Parse(const Row& row) {
  Record record;
  if (record.ParseFromString(row.value)) return record;
  return absl::DataLossError(
      absl::StrCat("the stored record ", row.key, " is damaged"));
}

template <typename Record>
absl::StatusOr<std::optional<Record>> Get(Store& store,
                                          const std::string& key) {
  ASSIGN_OR_RETURN(std::optional<std::string> value, store.Get(key));
  if (!value) return std::nullopt;
  return Parse<Record>({key, *std::move(value)});
}

}  // namespace jobtracker::records

#endif  // SERVER_STORE_RECORDS_H_
