#include "cli/commands/files_commands.h"

#include <unistd.h>

#include <memory>
#include <set>

#include "absl/strings/str_join.h"
#include "base/files.h"
#include "base/json.h"
#include "base/status.h"
#include "base/text.h"
#include "catalog/columnar/projection.h"
#include "catalog/columnar/reader.h"
#include "catalog/table_format.h"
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

absl::Status PrintPiece(absl::string_view piece) {
  return Annotate("standard output", WriteAll(STDOUT_FILENO, piece));
}

absl::StatusOr<v1::TableFormat> ReadColumnarFormat(FileSystems& file_systems,
                                                   const FoundFile& file) {
  ASSIGN_OR_RETURN(const FileFormat* seen,
                   CompleteFormat(file_systems, file.path, file.identity));
  if (const auto format = ColumnarFormatOf(*seen)) return *format;
  return Invalid(file.path, " is ", seen->name,
                 ", and only plain Parquet and ORC have rows and columns");
}

absl::Status PrintRows(FileSystems& file_systems, const FoundFile& file,
                       const ColumnNames& names, ColumnarReader& reader) {
  if (file.identity.length == 0) return absl::OkStatus();
  ASSIGN_OR_RETURN(FileSystem * fs, file_systems.For(file.path));
  ASSIGN_OR_RETURN(const auto format, ReadColumnarFormat(file_systems, file));
  RETURN_IF_ERROR(reader.Scan({*fs, file.path, file.identity}, format, 0,
                              file.identity.length, ProjectionOf(names)));
  for (absl::string_view rows = "-"; !rows.empty();) {
    ASSIGN_OR_RETURN(rows, reader.Next());
    RETURN_IF_ERROR(PrintPiece(rows));
  }
  return absl::OkStatus();
}

Json SchemaAsJson(const std::string& path, v1::TableFormat format,
                  const columnar::Footer& footer) {
  Json columns = Json::array();
  for (const columnar::Footer::Column& column : footer.columns()) {
    columns.push_back({{"name", column.name()},
                       {"type", column.type()},
                       {"stored_as", column.stored_as()}});
  }
  return {{"path", path},
          {"format", NameOf(format)},
          {"rows", footer.rows()},
          {"row_groups", footer.row_group_starts_size()},
          {"columns", std::move(columns)}};
}

void PrintSchema(const std::string& path, v1::TableFormat format,
                 const columnar::Footer& footer) {
  PrintLine(absl::StrCat(
      path, ": ", NameOf(format), ", ", Plural(footer.rows(), "row"), " in ",
      Plural(footer.row_group_starts_size(),
             format == v1::TABLE_FORMAT_ORC ? "stripe" : "row group")));
  Table table;
  table.AddRow("COLUMN", "TYPE", "STORED AS");
  for (const columnar::Footer::Column& column : footer.columns()) {
    table.AddRow(column.name(),
                 column.type().empty() ? "(no JSON form)" : column.type(),
                 column.stored_as());
  }
  table.Print();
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
  ColumnarReader reader;
  for (const FoundFile& file : files) {
    if (flags.rows) {
      RETURN_IF_ERROR(PrintRows(*file_systems, file, flags.columns, reader));
      continue;
    }
    ASSIGN_OR_RETURN(FileSystem * fs, file_systems->For(file.path));
    ASSIGN_OR_RETURN(const auto input,
                     fs->OpenPlanned(file.path, {.identity = file.identity}));
    RETURN_IF_ERROR(input->ForEachPiece(PrintPiece));
  }
  return absl::OkStatus();
}

absl::Status ShowSchemas(const FilesFlags& flags) {
  ASSIGN_OR_RETURN(const auto file_systems, FileSystemsFor(flags));
  ASSIGN_OR_RETURN(const std::vector<FoundFile> files,
                   FindAll(*file_systems, flags, FindPurpose::kReading));
  if (files.empty()) return absl::NotFoundError("there is no file to show");
  ColumnarReader reader;
  for (const FoundFile& file : files) {
    if (file.identity.length == 0) {
      PrintWarning(file.path + " has no bytes, and so no columns");
      continue;
    }
    ASSIGN_OR_RETURN(FileSystem * fs, file_systems->For(file.path));
    ASSIGN_OR_RETURN(const auto format,
                     ReadColumnarFormat(*file_systems, file));
    ASSIGN_OR_RETURN(
        const columnar::Footer footer,
        reader.ReadFooter({*fs, file.path, file.identity}, format));
    if (flags.json) {
      PrintBytes(ToText(SchemaAsJson(file.path, format, footer)) + "\n");
    } else {
      PrintSchema(file.path, format, footer);
    }
  }
  return absl::OkStatus();
}

}  // namespace jobtracker::cli
