#include "client/submit.h"

#include <functional>

#include "catalog/table_format.h"
#include "client/job_tokens.h"
#include "client/shipping.h"
#include "client/upload.h"
#include "splitmeta/job_files.h"

namespace jobtracker {
namespace {

UploadedFile FromMemory(absl::string_view name, absl::string_view bytes) {
  return {std::string(name), [bytes](PieceSink take) { return take(bytes); }};
}

std::vector<UploadedFile> FilesOf(const PreparedJob& job) {
  std::vector<UploadedFile> files = {
      FromMemory(kMetaInfoFileName, job.splits.meta_info),
      FromMemory(kSplitFileName, job.splits.split)};
  if (job.spec.command().reads_table()) {
    files.push_back(FromMemory(
        absl::StrCat(kShippedFilePrefix, kTableInputFile), job.table_input));
  }
  for (int i = 0; i < std::ssize(job.shipped_paths); ++i) {
    const std::string& path = job.shipped_paths[i];
    const auto read = [&job, &path](PieceSink take) -> absl::Status {
      if (Path(path).is_local()) return ReadShippedFile(path, take);
      // A Java job's staging directory may be in HDFS.
      ASSIGN_OR_RETURN(FileSystem * fs, job.file_systems->For(path));
      ASSIGN_OR_RETURN(const auto file, fs->Open(path, 0));
      return file->ForEachPiece(take);
    };
    files.push_back(
        {absl::StrCat(kShippedFilePrefix, job.spec.files(i).name()), read});
  }
  return files;
}

// The total size of job.split and the shipped files.
absl::StatusOr<int64_t> JobFilesSize(const PreparedJob& job) {
  int64_t size = std::ssize(job.splits.split) + std::ssize(job.table_input);
  for (const std::string& path : job.shipped_paths) {
    ASSIGN_OR_RETURN(FileSystem * fs, job.file_systems->For(path));
    ASSIGN_OR_RETURN(FileStatus file, fs->Stat(path));
    if (file.kind == FileStatus::Kind::kDirectory) {
      ASSIGN_OR_RETURN(file.length, MeasureShippedDirectory(path));
    }
    size += file.length;
  }
  return size;
}

bool WasRefused(const absl::Status& status) {
  return !status.ok() && !IsTransient(status);
}

absl::StatusOr<v1::JobStatus> SendRetry(
    Connection& connection, const v1::RetryJobWithFilesRequest& request,
    const std::vector<UploadedFile>& files) {
  if (files.empty()) return connection.Call<v1::JobStatus>(request.retry());
  auto started = UploadFiles<v1::JobStatus>(connection, request, files);
  if (!absl::IsUnimplemented(started.status())) return started;
  return absl::UnimplementedError("the tracker is too old for --file");
}

}  // namespace

absl::StatusOr<v1::JobStatus> SubmitJob(Connection& connection,
                                        const PreparedJob& job,
                                        const WarningSink& warn) {
  ASSIGN_OR_RETURN(const int64_t job_files_size, JobFilesSize(job));
  ASSIGN_OR_RETURN(
      const v1::NewJobIdResponse issued,
      connection.Call<v1::NewJobIdResponse>(v1::NewJobIdRequest()));
  ASSIGN_OR_RETURN(JobTokens tokens,
                   JobTokens::Fetch(connection, job.spec, warn));
  v1::SubmitJobRequest first;
  first.set_job_id(issued.job_id());
  first.set_ticket(issued.ticket());
  *first.mutable_spec() = job.spec;
  *first.mutable_secrets() = tokens.secrets();
  first.set_split_metainfo_size(std::ssize(job.splits.meta_info));
  first.set_job_files_size(job_files_size);
  absl::StatusOr<v1::JobStatus> accepted =
      UploadFiles<v1::JobStatus>(connection, first, FilesOf(job));
  if (WasRefused(accepted.status()) ||
      (accepted.ok() && accepted->job_id() != issued.job_id())) {
    tokens.Cancel();
  }
  if (!IsTransient(accepted.status())) return accepted;
  return absl::UnavailableError(absl::StrCat(
      accepted.status().message(),
      "\nThe job may have got through. Once the tracker is back, ",
      job.spec.key().empty()
          ? "look for " + issued.job_id() + " before you submit it again."
          : "submit it again: with its key, that makes no second job."));
}

absl::StatusOr<v1::JobStatus> StartNextRun(Connection& connection,
                                           const v1::JobStatus& status,
                                           const RetryOptions& options,
                                           const WarningSink& warn) {
  v1::RetryJobWithFilesRequest request;
  v1::RetryJobRequest& retry = *request.mutable_retry();
  retry.set_job_id(status.job_id());
  retry.set_run(status.run());
  retry.set_retried_with(options.retried_with);
  std::vector<UploadedFile> files;
  for (const std::string& path : options.files) {
    v1::ShippedFile& file = *request.add_files();
    ASSIGN_OR_RETURN(file, DescribeShippedFile(path, !status.key().empty()));
    files.push_back({absl::StrCat(kShippedFilePrefix, file.name()),
                     std::bind_front(ReadShippedFile, path)});
  }
  absl::StatusOr<v1::JobStatus> started = SendRetry(connection, request, files);
  // The tracker asks for new tokens with kInvalidArgument. It asks only the
  // job's owner, so tokens never come from a service that another user chose.
  if (!absl::IsInvalidArgument(started.status())) return started;
  const auto spec = ReadSubmittedSpec(connection, status.job_id());
  if (!spec.ok() || !spec->requirements().has_secrets()) return started;
  ASSIGN_OR_RETURN(JobTokens tokens, JobTokens::Fetch(connection, *spec, warn));
  *retry.mutable_secrets() = tokens.secrets();
  started = SendRetry(connection, request, files);
  if (WasRefused(started.status())) tokens.Cancel();
  return started;
}

absl::StatusOr<bool> IsCallersJob(Connection& connection,
                                  const std::string& job_id) {
  v1::ReadSubmittedFileRequest request;
  request.set_job_id(job_id);
  ASSIGN_OR_RETURN(const auto piece,
                   connection.Call<v1::ReadSubmittedFileResponse>(request));
  return piece.is_callers_job();
}

absl::Status ReadSubmittedFile(Connection& connection,
                               const std::string& job_id,
                               const std::string& name, PieceSink take) {
  v1::ReadSubmittedFileRequest request;
  request.set_job_id(job_id);
  request.set_file_name(name);
  for (v1::ReadSubmittedFileResponse piece; !piece.end_of_file();) {
    ASSIGN_OR_RETURN(piece,
                     connection.Call<v1::ReadSubmittedFileResponse>(request));
    RETURN_IF_ERROR(take(piece.data()));
    request.set_offset(request.offset() + std::ssize(piece.data()));
  }
  return absl::OkStatus();
}

absl::StatusOr<v1::JobSpec> ReadSubmittedSpec(Connection& connection,
                                              const std::string& job_id) {
  std::string bytes;
  RETURN_IF_ERROR(ReadSubmittedFile(connection, job_id, "",
                                    [&bytes](absl::string_view piece) {
                                      absl::StrAppend(&bytes, piece);
                                      return absl::OkStatus();
                                    }));
  v1::JobSpec spec;
  if (spec.ParseFromString(bytes)) return spec;
  return absl::DataLossError("the job's settings are damaged");
}

}  // namespace jobtracker
