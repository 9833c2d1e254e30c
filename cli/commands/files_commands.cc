#include "cli/commands/files_commands.h"

#include <unistd.h>

#include <memory>
#include <set>

#include "absl/strings/str_join.h"
#include "base/files.h"
#include "base/json.h"
#include "base/status.h"
#include "cli/terminal/output.h"
#include "client/connection/access.h"
#include "client/hadoop_conf.h"
#include "client/planning/input_files.h"
#include "client/planning/job_request.h"

namespace jobtracker::cli {
namespace {

// Someone who has no cluster reaches HDFS as `run` does.
absl::StatusOr<std::unique_ptr<FileSystems>> FileSystemsFor(
    const FilesFlags& flags) {
  JobConf conf;
  RETURN_IF_ERROR(ApplyDefinitions(flags.definitions, conf));
  const TrackerSource tracker = ConnectWhenNeeded(flags.connection);
  if (access(AccessFilePath(flags.connection.access_file).c_str(), F_OK) == 0) {
    return MakeClusterFileSystems(conf, tracker);
  }
  return MakeFileSystems(conf, nullptr, MakeUserNodeFileSystems(tracker));
}

// All are found before any is printed, so that an error leaves no partial list.
absl::StatusOr<std::vector<FoundFile>> FindAll(FileSystems& file_systems,
                                               const FilesFlags& flags,
                                               FindPurpose purpose) {
  FindOptions options = {purpose, flags.recursive};
  if (flags.skip_missing_hosts) {
    options.skip_missing_host = [](const absl::Status& why) {
      PrintWarning(WarnOfSkippedHost(why));
    };
  }
  std::vector<FoundFile> files;
  for (const std::string& path : flags.paths) {
    ASSIGN_OR_RETURN(FileSystem * fs, file_systems.For(path));
    RETURN_IF_ERROR(fs->Find(path, options, [&files](FoundFile file) {
      files.push_back(std::move(file));
      return absl::OkStatus();
    }));
  }
  return files;
}

const char* KindName(FileStatus::Kind kind) {
  if (kind == FileStatus::Kind::kFile) return "file";
  return kind == FileStatus::Kind::kDirectory ? "directory" : "other";
}

}  // namespace

absl::Status ListFiles(const FilesFlags& flags) {
  ASSIGN_OR_RETURN(const auto file_systems, FileSystemsFor(flags));
  ASSIGN_OR_RETURN(const std::vector<FoundFile> files,
                   FindAll(*file_systems, flags, FindPurpose::kListing));
  JsonListPrinter json("files");
  Table table;
  table.AddRow("KIND", "LENGTH", "HOSTS", "PATH");
  for (const FoundFile& file : files) {
    const FileStatus::Kind kind = file.status.kind;
    const int64_t length =
        kind == FileStatus::Kind::kFile ? file.status.length : 0;
    std::set<std::string> hosts;
    for (const FileBlock& block : file.blocks) {
      hosts.insert(block.hosts.begin(), block.hosts.end());
    }
    if (flags.json) {
      json.Add(ToText(Json{{"path", file.path},
                           {"kind", KindName(kind)},
                           {"length", length},
                           {"hosts", hosts}}));
    } else {
      table.AddRow(KindName(kind), length,
                   hosts.empty() ? "-" : absl::StrJoin(hosts, ","), file.path);
    }
  }
  flags.json ? json.Finish() : table.Print();
  return absl::OkStatus();
}

absl::Status CatFiles(const FilesFlags& flags) {
  ASSIGN_OR_RETURN(const auto file_systems, FileSystemsFor(flags));
  ASSIGN_OR_RETURN(const std::vector<FoundFile> files,
                   FindAll(*file_systems, flags, FindPurpose::kReading));
  for (const FoundFile& file : files) {
    ASSIGN_OR_RETURN(FileSystem * fs, file_systems->For(file.path));
    ASSIGN_OR_RETURN(const auto input,
                     fs->OpenPlanned(file.path, {.identity = file.identity}));
    RETURN_IF_ERROR(input->ForEachPiece([](absl::string_view piece) {
      return Annotate("standard output", WriteAll(STDOUT_FILENO, piece));
    }));
  }
  return absl::OkStatus();
}

}  // namespace jobtracker::cli
