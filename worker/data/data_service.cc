#include "worker/data/data_service.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <string>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "base/clock.h"
#include "base/status.h"
#include "client/node/data_messages.h"
#include "jobtracker/v1/data_service.grpc.pb.h"
#include "proto/transport/rpc.h"

namespace jobtracker {
namespace {

using grpc::ServerContext;
using grpc::ServerWriter;

constexpr int64_t kMaxReadBytes = 8 << 20;
constexpr int64_t kReadChunkBytes = 256 << 10;
constexpr int kNamesPerMessage = 1000;

template <typename Response>
absl::Status SendAndClear(Response& response, ServerWriter<Response>& stream) {
  if (!stream.Write(response)) {
    return absl::CancelledError("the caller is gone");
  }
  response.Clear();
  return absl::OkStatus();
}

// Two codes promise a caller that nothing was done, and one says that the host
// is out of reach. An error from the disk must not be taken for those.
absl::Status AsDiskError(const absl::Status& status) {
  const bool is_reserved = absl::IsResourceExhausted(status) ||
                           absl::IsUnauthenticated(status) ||
                           absl::IsUnavailable(status);
  return is_reserved ? absl::InternalError(status.message()) : status;
}

absl::Status SendFoundFiles(const ServedData& data,
                            const v1::FindFilesRequest& request,
                            ServerWriter<v1::FindFilesResponse>& stream) {
  if (!v1::FindFilesRequest::Purpose_IsValid(request.purpose())) {
    return Invalid("this worker is too old for this kind of search");
  }
  v1::FindFilesResponse page;
  Time next_message = Now() + std::chrono::seconds(1);
  // The caller takes a long silence for a host that has hung.
  const auto send_if_due = [&] {
    if (page.files_size() < kNamesPerMessage && Now() < next_message) {
      return absl::OkStatus();
    }
    next_message = Now() + std::chrono::seconds(1);
    return SendAndClear(page, stream);
  };
  const FindOptions options = {static_cast<FindPurpose>(request.purpose()),
                               request.recursive()};
  const auto fs = ServedFileSystem::MakeForSearch(data.roots(), send_if_due);
  RETURN_IF_ERROR(
      fs->Find(request.pattern(), options, [&page](FoundFile found) {
        v1::FindFilesResponse::File& file = *page.add_files();
        file.set_path(std::move(found.path));
        file.set_kind(ToProto(found.status.kind));
        found.identity.length = found.status.length;
        *file.mutable_identity() = ToProto(found.identity);
        return absl::OkStatus();
      }));
  return SendAndClear(page, stream);
}

absl::Status SendRange(FileSystem& fs, const v1::ReadFileRequest& request,
                       ServerWriter<v1::ReadFileResponse>& stream) {
  if (request.offset() < 0 || request.length() < 0 ||
      request.length() > kMaxReadBytes) {
    return Invalid("a read needs an offset, and a length of at most ",
                   kMaxReadBytes);
  }
  PlannedRead read = {request.offset()};
  if (request.has_planned()) read.identity = FromProto(request.planned());
  ASSIGN_OR_RETURN(const auto file, fs.OpenPlanned(request.path(), read));
  v1::ReadFileResponse chunk;
  std::string& data = *chunk.mutable_data();
  for (int64_t left = request.length(); left > 0; left -= std::ssize(data)) {
    data.resize(std::min(left, kReadChunkBytes));
    ASSIGN_OR_RETURN(const size_t size, file->Read(data.data(), data.size()));
    if (size == 0) break;
    data.resize(size);
    if (!stream.Write(chunk)) return absl::CancelledError("the caller is gone");
  }
  return absl::OkStatus();
}

absl::Status MakeChange(FileSystem& fs, const DataAccess& access,
                        const v1::ChangeFilesRequest& request) {
  using Request = v1::ChangeFilesRequest;
  const std::string& path = request.path();
  RETURN_IF_ERROR(request.change() == Request::CHANGE_SYNC
                      ? access.CheckSync(path)
                      : access.CheckChange(path));
  switch (request.change()) {
    case Request::CHANGE_MAKE_DIRECTORY:
      return fs.MakeDirectory(path);
    case Request::CHANGE_MAKE_DIRECTORIES:
      return fs.MakeDirectories(path);
    case Request::CHANGE_RENAME:
      RETURN_IF_ERROR(access.CheckChange(request.target()));
      return fs.Rename(path, request.target());
    case Request::CHANGE_RENAME_WITHOUT_REPLACING:
      RETURN_IF_ERROR(access.CheckChange(request.target()));
      return fs.RenameWithoutReplacing(path, request.target());
    case Request::CHANGE_EXCHANGE:
      RETURN_IF_ERROR(access.CheckChange(request.target()));
      return fs.Exchange(path, request.target());
    case Request::CHANGE_REMOVE_TREE:
      return fs.RemoveTree(path);
    case Request::CHANGE_REMOVE_IF_EMPTY:
      fs.RemoveIfEmpty(path);
      return absl::OkStatus();
    case Request::CHANGE_SYNC:
      return fs.Sync(path);
    default:
      return Invalid("this worker is too old for this kind of change");
  }
}

class DataService final : public v1::DataService::Service {
 public:
  explicit DataService(const ServedData& data) : data_(data) {}

  grpc::Status FindFiles(ServerContext* context,
                         const v1::FindFilesRequest* request,
                         ServerWriter<v1::FindFilesResponse>* stream) override {
    return Serve(*context, [&](const DataAccess& access) {
      RETURN_IF_ERROR(access.CheckFind(request->pattern()));
      return SendFoundFiles(data_, *request, *stream);
    });
  }

  grpc::Status IdentifyFiles(
      ServerContext* context, const v1::IdentifyFilesRequest* request,
      ServerWriter<v1::IdentifyFilesResponse>* stream) override {
    return Serve(*context, [&](const DataAccess& access) {
      const auto fs = data_.Open();
      v1::IdentifyFilesResponse one;
      for (const std::string& path : request->paths()) {
        const absl::Status allowed = access.CheckRead(path);
        const auto identity = allowed.ok() ? fs->Identify(path) : allowed;
        if (identity.ok()) *one.mutable_identity() = ToProto(*identity);
        one.set_error_code(AsDiskError(identity.status()).raw_code());
        one.set_error_message(std::string(identity.status().message()));
        RETURN_IF_ERROR(SendAndClear(one, *stream));
      }
      return absl::OkStatus();
    });
  }

  grpc::Status ReadFile(ServerContext* context,
                        const v1::ReadFileRequest* request,
                        ServerWriter<v1::ReadFileResponse>* stream) override {
    return Serve(*context, [&](const DataAccess& access) {
      RETURN_IF_ERROR(access.CheckRead(request->path()));
      return SendRange(*data_.Open(), *request, *stream);
    });
  }

  grpc::Status StatFile(ServerContext* context,
                        const v1::StatFileRequest* request,
                        v1::FileStatus* response) override {
    return Serve(*context, [&](const DataAccess& access) {
      RETURN_IF_ERROR(access.CheckRead(request->path()));
      ASSIGN_OR_RETURN(const FileStatus status,
                       data_.Open()->Stat(request->path()));
      response->set_kind(ToProto(status.kind));
      response->set_length(status.length);
      response->set_is_link(status.is_link);
      response->set_modified_time_ns(status.modified_time_ns);
      return absl::OkStatus();
    });
  }

  grpc::Status ListDirectory(
      ServerContext* context, const v1::ListDirectoryRequest* request,
      ServerWriter<v1::ListDirectoryResponse>* stream) override {
    return Serve(*context, [&](const DataAccess& access) {
      RETURN_IF_ERROR(access.CheckRead(request->path()));
      ASSIGN_OR_RETURN(std::vector<std::string> names,
                       data_.Open()->List(request->path()));
      v1::ListDirectoryResponse page;
      for (std::string& name : names) {
        page.add_names(std::move(name));
        if (page.names_size() == kNamesPerMessage) {
          RETURN_IF_ERROR(SendAndClear(page, *stream));
        }
      }
      return SendAndClear(page, *stream);
    });
  }

  grpc::Status WriteFile(ServerContext* context,
                         const v1::WriteFileRequest* request,
                         v1::WriteFileResponse* /*response*/) override {
    return Serve(*context, [&](const DataAccess& access) {
      RETURN_IF_ERROR(access.CheckChange(request->path()));
      return data_.Open()->Append(request->path(), request->offset(),
                                  request->data(), request->sync());
    });
  }

  grpc::Status ChangeFiles(ServerContext* context,
                           const v1::ChangeFilesRequest* request,
                           v1::ChangeFilesResponse* /*response*/) override {
    return Serve(*context, [&](const DataAccess& access) {
      return MakeChange(*data_.Open(), access, *request);
    });
  }

 private:
  // Large answers are streams, so that a caller who is slow to take one is
  // still counted here, and holds none of the shuffle's threads.
  grpc::Status Serve(const ServerContext& context,
                     absl::FunctionRef<absl::Status(const DataAccess&)> work) {
    const absl::StatusOr<DataAccess> access = data_.Authenticate(BearerToken(
        FindMetadata(context.client_metadata(), kAuthorizationMetadata)));
    if (!access.ok()) return ToGrpc(access.status());
    const absl::Cleanup leave = [this] { --calls_; };
    if (++calls_ > kMaxDataCalls) {
      return ToGrpc(absl::ResourceExhaustedError(absl::StrCat(
          "it is at its limit of ", kMaxDataCalls, " calls at once")));
    }
    const absl::StatusOr<JobOwner> owner = data_.OwnerOf(*access);
    if (!owner.ok()) return ToGrpc(owner.status());
    const JobOwner::Acting as_owner(*owner);
    return ToGrpc(AsDiskError(work(*access)));
  }

  const ServedData& data_;
  std::atomic<int> calls_ = 0;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeDataService(const ServedData& data) {
  return std::make_unique<DataService>(data);
}

}  // namespace jobtracker
