#include "storage/file_system.h"

#include <array>
#include <utility>

#include "absl/strings/cord.h"
#include "base/huge_pages.h"
#include "base/status.h"
#include "base/text.h"
#include "storage/find.h"

namespace jobtracker {
namespace {

constexpr const char* kHostOutOfReachPayload = "jobtracker/host-out-of-reach";

}  // namespace

absl::Status InputStream::ForEachPiece(
    absl::FunctionRef<absl::Status(absl::string_view)> take) {
  std::array<char, 1 << 16> buffer;
  while (true) {
    ASSIGN_OR_RETURN(const size_t size, Read(buffer.data(), buffer.size()));
    if (size == 0) return absl::OkStatus();
    RETURN_IF_ERROR(take({buffer.data(), size}));
  }
}

absl::StatusOr<std::string> InputStream::ReadRest(size_t max_size) {
  std::string content;
  RETURN_IF_ERROR(ForEachPiece([&](absl::string_view piece) {
    if (content.size() + piece.size() > max_size) {
      return Invalid("larger than the limit of ",
                     FormatSize(static_cast<int64_t>(max_size)));
    }
    content.append(piece.data(), piece.size());
    return absl::OkStatus();
  }));
  return content;
}

absl::StatusOr<size_t> InputStream::ReadAtLeast(size_t least,
                                                std::span<char> buffer) {
  size_t filled = 0;
  while (filled < least) {
    ASSIGN_OR_RETURN(const size_t count,
                     Read(&buffer[filled], buffer.size() - filled));
    if (count == 0) break;
    filled += count;
  }
  return filled;
}

absl::StatusOr<std::string> InputStream::ReadUpTo(size_t size) {
  std::string bytes;
  ReserveInHugePages(bytes, size);
  bytes.resize(size);
  ASSIGN_OR_RETURN(const size_t filled, ReadAtLeast(size, bytes));
  bytes.resize(filled);
  return bytes;
}

absl::StatusOr<std::vector<DirectoryEntry>> FileSystem::ListEntries(
    const std::string& path) {
  ASSIGN_OR_RETURN(std::vector<std::string> names, List(path));
  std::vector<DirectoryEntry> entries;
  entries.reserve(names.size());
  for (std::string& name : names) entries.push_back({std::move(name)});
  return entries;
}

absl::Status FileSystem::Find(const std::string& pattern,
                              const FindOptions& options, FoundFileSink take) {
  return FindByListing(*this, pattern, options, take);
}

absl::StatusOr<FileIdentity> FileSystem::Identify(const std::string& path) {
  ASSIGN_OR_RETURN(const FileStatus status, Stat(path));
  if (status.kind != FileStatus::Kind::kFile) {
    return Invalid(path, " is not a regular file");
  }
  return IdentityOf(path, status);
}

std::vector<absl::StatusOr<FileIdentity>> FileSystem::IdentifyAll(
    std::span<const std::string> paths) {
  std::vector<absl::StatusOr<FileIdentity>> all;
  for (const std::string& path : paths) {
    all.push_back(Identify(path));
    if (absl::IsUnavailable(all.back().status())) break;
  }
  // A server that is down would take as long to fail for each of the rest.
  while (all.size() < paths.size()) all.push_back(all.back());
  return all;
}

absl::StatusOr<std::unique_ptr<InputStream>> FileSystem::OpenPlanned(
    const std::string& path, const PlannedRead& read) {
  if (!read.identity) return Open(path, read.offset);
  return absl::UnimplementedError(path + ": its identity cannot be checked");
}

absl::StatusOr<bool> FileSystem::Exists(const std::string& path) {
  const absl::Status status = Stat(path).status();
  if (status.ok() || absl::IsNotFound(status)) return status.ok();
  return status;
}

absl::StatusOr<std::string> FileSystem::ReadAll(const std::string& path,
                                                size_t max_size) {
  ASSIGN_OR_RETURN(const std::unique_ptr<InputStream> in, Open(path, 0));
  absl::StatusOr<std::string> content = in->ReadRest(max_size);
  if (absl::IsInvalidArgument(content.status())) {
    return Annotate(path, content.status());
  }
  return content;
}

absl::Status FileSystem::WriteAll(const std::string& path,
                                  absl::string_view content) {
  ASSIGN_OR_RETURN(const std::unique_ptr<OutputStream> out, Create(path));
  RETURN_IF_ERROR(out->Write(content));
  return out->Close();
}

absl::Status FileSystem::MakeDirectoriesVia(const std::string& fence,
                                            const std::string& path) {
  ASSIGN_OR_RETURN(const bool exists, Exists(path));
  if (exists) return absl::OkStatus();
  RETURN_IF_ERROR(MakeDirectoriesVia(fence, ParentOf(path)));
  const std::string made = JoinPath(fence, "_temporary-directory");
  // It exists if an earlier call was interrupted before the rename.
  const absl::Status created = MakeDirectory(made);
  if (!absl::IsAlreadyExists(created)) RETURN_IF_ERROR(created);
  const absl::Status renamed = RenameWithoutReplacing(made, path);
  if (renamed.ok()) return renamed;
  RemoveIfEmpty(made);
  // Someone else has made it meanwhile.
  return absl::IsAlreadyExists(renamed) ? absl::OkStatus() : renamed;
}

absl::Status NotAsPlannedError(absl::string_view path, absl::string_view how) {
  return absl::FailedPreconditionError(
      absl::StrCat(path, kNotAsPlanned, ": it ", how));
}

absl::Status HostOutOfReachError(absl::string_view message) {
  absl::Status status = absl::UnavailableError(message);
  status.SetPayload(kHostOutOfReachPayload, absl::Cord());
  return status;
}

bool IsHostOutOfReach(const absl::Status& status) {
  return status.GetPayload(kHostOutOfReachPayload).has_value();
}

}  // namespace jobtracker
