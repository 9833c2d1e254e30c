#include "cli/commands/table_commands.h"

#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/string_view.h"
#include "base/files.h"
#include "base/json.h"
#include "base/status.h"
#include "base/text.h"
#include "catalog/columnar/helper.h"
#include "catalog/columnar/properties.h"
#include "catalog/publisher.h"
#include "catalog/table_format.h"
#include "catalog/table_writer.h"
#include "catalog/text/row_decoder.h"
#include "cli/signals.h"
#include "cli/terminal/output.h"
#include "client/command_job.h"
#include "client/hadoop_conf.h"
#include "client/hive_conf.h"
#include "client/planning/command_keys.h"
#include "client/planning/job_request.h"
#include "storage/codecs/decoder.h"
#include "storage/disk/sequential_file.h"
#include "storage/records/record_reader.h"
#include "worker/input/table_input.h"

namespace jobtracker::cli {

absl::StatusOr<OpenTable> FindTable(const TableFlags& flags) {
  OpenTable found;
  ASSIGN_OR_RETURN(const TableName name, TableName::Parse(flags.table));
  ASSIGN_OR_RETURN(found.metastore, OpenMetastore(flags.metastore));
  ASSIGN_OR_RETURN(found.table, found.metastore->GetTable(name));
  return found;
}

absl::StatusOr<std::unique_ptr<FileSystems>> FileSystemsFrom(
    const TableFlags& flags) {
  JobConf definitions;
  RETURN_IF_ERROR(ApplyDefinitions(flags.definitions, definitions));
  return MakeFileSystems(definitions, nullptr);
}

namespace {

using Properties = std::map<std::string, std::string>;

absl::StatusOr<Properties> ParseProperties(
    const std::vector<std::string>& pairs) {
  Properties properties;
  for (const std::string& pair : pairs) {
    const size_t equals = pair.find('=');
    if (equals == 0 || equals == std::string::npos ||
        ToValidUtf8(pair) != pair) {
      return Invalid("'", pair, "' is not KEY=VALUE, in UTF-8");
    }
    const std::string key = pair.substr(0, equals);
    std::string& value = properties[key] = pair.substr(equals + 1);
    // Unescape '\t' and '\001' as Hive's SQL does. The SerDe itself would use
    // the backslash as the delimiter.
    const bool is_delimiter = key.ends_with(".delim") ||
                              key.ends_with(".delimiter") ||
                              key == "serialization.format";
    if (std::string byte; is_delimiter && value.starts_with('\\') &&
                          absl::CUnescape(value, &byte) && byte.size() == 1 &&
                          absl::ascii_isascii(byte[0])) {
      value = byte;
    }
  }
  return properties;
}

void WarnIfIdle(const std::string& key, v1::TableFormat format) {
  if (IsPropertyOf(format, key)) return;
  PrintWarning(absl::StrCat(key,
                            " has no effect on how jobtracker reads and writes "
                            "a table that is stored as ",
                            NameOf(format)));
}

absl::StatusOr<v1::TextLayout> LayoutFrom(const LayoutFlags& flags) {
  v1::TextLayout layout;
  layout.set_format(flags.format);
  ASSIGN_OR_RETURN(
      *layout.mutable_columns(),
      Annotate("--columns", ParseColumns(ToValidUtf8(flags.columns))));
  ASSIGN_OR_RETURN(const Properties properties,
                   ParseProperties(flags.serde_properties));
  for (const auto& [key, value] : properties) {
    WarnIfIdle(key, flags.format);
    (*layout.mutable_properties())[key] = value;
  }
  return layout;
}

Json ColumnsAsJson(const std::vector<hive::Column>& columns) {
  Json list = Json::array();
  for (const hive::Column& column : columns)
    list.push_back({{"name", column.name}, {"type", column.type}});
  return list;
}

// Passes standard input to `take` a block at a time, with each line ended by
// LF.
absl::Status ForEachBlock(
    const RecordFormat& lines,
    absl::FunctionRef<absl::Status(absl::string_view)> take) {
  constexpr const char* kName = "standard input";
  ASSIGN_OR_RETURN(auto stored, OpenSequentialFile("-"));
  ASSIGN_OR_RETURN(DecodedFile file, Decode(std::move(stored), kName));
  std::array<char, 1 << 16> buffer;
  RecordReader reader(std::move(file.text), kName, lines, {}, buffer);
  while (true) {
    ASSIGN_OR_RETURN(const absl::string_view block, reader.Next());
    if (block.empty()) return absl::OkStatus();
    RETURN_IF_ERROR(take(block));
  }
}

// Returns how many records there were.
absl::StatusOr<int64_t> WriteRows(const v1::TableOutput& output,
                                  FileSystems& file_systems) {
  ASSIGN_OR_RETURN(FileSystem * fs, file_systems.For(output.location()));
  RETURN_IF_ERROR(fs->MakeDirectories(ScratchOf(output)));
  ASSIGN_OR_RETURN(const std::unique_ptr<RowStream> writer,
                   MakeTableWriter(output, file_systems, ScratchOf(output), 0));
  RETURN_IF_ERROR(ForEachBlock(
      {}, [&writer](absl::string_view block) { return writer->Write(block); }));
  RETURN_IF_ERROR(writer->Close());
  return writer->rows();
}

absl::Status PublishOrWithdraw(const v1::TableOutput& output,
                               FileSystems& file_systems) {
  ASSIGN_OR_RETURN(Publisher publisher, Publisher::Open(output, file_systems));
  const absl::Status published = publisher.Publish();
  if (published.ok() || publisher.Withdraw().ok()) return published;
  return {published.code(),
          absl::StrCat(published.message(), "; files named ",
                       FilePrefixOf(output), "* may have stayed in the table")};
}

}  // namespace

absl::Status CreateTable(const CreateTableFlags& flags) {
  ASSIGN_OR_RETURN(const TableName name, TableName::Parse(flags.table));
  ASSIGN_OR_RETURN(const v1::TextLayout layout, LayoutFrom(flags.layout));
  if (!IsColumnar(layout)) RETURN_IF_ERROR(TextFormat::Parse(layout).status());
  ASSIGN_OR_RETURN(const std::vector<Field> columns,
                   ParseTypes(layout.columns()));
  ASSIGN_OR_RETURN(
      const Columns keys,
      flags.partition_keys.empty()
          ? Columns()
          : Annotate("--partitioned-by",
                     ParseColumns(ToValidUtf8(flags.partition_keys))));
  for (const v1::TableColumn& key : keys) {
    if (FindField(columns, key.name())) {
      return Invalid(key.name(),
                     " is a partition key, so leave it out of --columns");
    }
  }
  hive::Table table = NewTable(name, layout, keys);
  RETURN_IF_ERROR(PartitionKeysOf(table).status());
  table.owner = HadoopUser();
  ASSIGN_OR_RETURN(const Properties properties,
                   ParseProperties(flags.table_properties));
  table.parameters.insert(properties.begin(), properties.end());
  // Hive reads the SerDe's properties from the table's too.
  v1::TextLayout whole = layout;
  for (const auto& [key, value] : properties) {
    (*whole.mutable_properties())[key] = value;
    if (key.starts_with("parquet.") || key.starts_with("orc."))
      WarnIfIdle(key, layout.format());
  }
  if (IsColumnar(whole)) {
    RETURN_IF_ERROR(CodecOf(whole).status());
  } else if (const auto problems = FindMisleadingProperties(whole);
             !problems.empty()) {
    return Invalid(problems.front());
  }
  if (!flags.location.empty()) {
    table.storage.__set_location(Path(flags.location).is_local()
                                     ? LocalFileSystem().Qualify(flags.location)
                                     : flags.location);
  }
  ASSIGN_OR_RETURN(const auto metastore, OpenMetastore(flags.metastore));
  RETURN_IF_ERROR(metastore->CreateTable(table));
  if (flags.json) return DescribeTable(flags);
  PrintToStderr("created " + FullName(table));
  return absl::OkStatus();
}

absl::Status DescribeTable(const TableFlags& flags) {
  ASSIGN_OR_RETURN(const OpenTable found, FindTable(flags));
  const hive::Table& table = found.table;
  const hive::Storage& storage = table.storage;
  const absl::StatusOr<v1::TextLayout> layout = LayoutOf(table, storage);
  const absl::Status readable = layout.ok() && IsColumnar(*layout)
                                    ? CheckHasColumnarHelper()
                                    : layout.status();
  const Json json = {{"name", FullName(table)},
                     {"type", table.type},
                     {"location", storage.location},
                     {"stored_as", layout.ok() ? NameOf(layout->format()) : ""},
                     {"input_format", storage.input_format},
                     {"serde", storage.serde.library},
                     {"why_unreadable", std::string(readable.message())},
                     {"columns", ColumnsAsJson(storage.columns)},
                     {"partition_keys", ColumnsAsJson(table.partition_keys)},
                     {"serde_properties", storage.serde.parameters},
                     {"properties", table.parameters}};
  if (flags.json) {
    PrintBytes(ToText(json) + "\n");
    return absl::OkStatus();
  }
  Table facts;
  for (const auto& [key, value] : json.items()) {
    const std::string title = absl::StrReplaceAll(key, {{"_", " "}});
    if (value.is_string() && value != "") {
      facts.AddRow(title, value.get<std::string>());
    }
    if (value.is_string() || value.empty()) continue;
    facts.Print();
    PrintLine("\n" + title);
    Table entries;
    for (const auto& [name, entry] : value.items()) {
      entries.AddRow(
          "", entry.is_object() ? entry["name"].get<std::string>() : name,
          (entry.is_object() ? entry["type"] : entry).get<std::string>());
    }
    entries.Print();
  }
  facts.Print();
  return absl::OkStatus();
}

absl::Status ListPartitions(const TableFlags& flags) {
  ASSIGN_OR_RETURN(const OpenTable found, FindTable(flags));
  ASSIGN_OR_RETURN(const auto partitions,
                   FindPartitions(*found.metastore, found.table, flags.filter));
  JsonListPrinter json("partitions");
  Table table;
  table.AddRow("PARTITION", "LOCATION");
  for (const auto& [name, partition] : partitions) {
    const std::string& location = partition.storage.location;
    flags.json ? json.Add(ToText({{"name", name},
                                  {"values", partition.values},
                                  {"location", location}}))
               : table.AddRow(name, location);
  }
  flags.json ? json.Finish() : table.Print();
  return absl::OkStatus();
}

absl::Status DropTable(const TableFlags& flags) {
  ASSIGN_OR_RETURN(const OpenTable found, FindTable(flags));
  const std::string& location = found.table.storage.location;
  const bool deletes = flags.delete_data && !location.empty();
  ASSIGN_OR_RETURN(const auto file_systems, FileSystemsFrom(flags));
  ASSIGN_OR_RETURN(FileSystem * fs, file_systems->For(deletes ? location : ""));
  RETURN_IF_ERROR(found.metastore->DropTable(found.table));
  if (deletes) {
    RETURN_IF_ERROR(Annotate("the table is dropped, but not its data",
                             fs->RemoveTree(location)));
  }
  if (flags.json) {
    PrintBytes(ToText({{"name", FullName(found.table)},
                       {"location", location},
                       {"data_deleted", deletes}}) +
               "\n");
  }
  if (!flags.json) {
    PrintToStderr(absl::StrCat("dropped ", FullName(found.table),
                               location.empty() ? ""
                               : deletes        ? ", and removed "
                                                : "; its data stays in ",
                               location));
  }
  return absl::OkStatus();
}

absl::Status ReadTable(const TableFlags& flags) {
  const TableRequest request = {.metastore = flags.metastore,
                                .input = flags.table,
                                .filter = flags.filter};
  JobConf conf;
  RETURN_IF_ERROR(ApplyDefinitions(flags.definitions, conf));
  // The keys mean what they would to a job that reads the table.
  v1::JobSpec job;
  RETURN_IF_ERROR(ReadCommandKeys(conf, PrintWarning, job));
  InputRequest input = {.whole_files = true, .warn = PrintWarning};
  ASSIGN_OR_RETURN(input.records, RecordFormatOf(job.command()));
  const auto file_systems = MakeFileSystems(conf, nullptr);
  ASSIGN_OR_RETURN(const TablePlan plan,
                   PlanTableInput(request, *file_systems, input, conf));
  RETURN_IF_ERROR(MembersOf(plan.input, {}, flags.columns).status());
  const RangeOpener opener(*file_systems, {}, absl::OkStatus);
  ColumnarReader rows;
  for (int32_t split = 0; split < std::ssize(plan.splits); ++split) {
    ASSIGN_OR_RETURN(const auto records,
                     OpenTableSplit({plan.input, flags.columns, opener, rows},
                                    split, {plan.splits[split].range}));
    ASSIGN_OR_RETURN(absl::string_view block, records->Next());
    // First, since whoever reads the rows may stop at any time.
    if (!records->warning().empty()) PrintWarning(records->warning());
    while (!block.empty()) {
      PrintBytes(block);
      ASSIGN_OR_RETURN(block, records->Next());
    }
    RETURN_IF_ERROR(FlushStdout());
  }
  return absl::OkStatus();
}

absl::Status WriteTable(const TableFlags& flags) {
  const TableRequest request = {.metastore = flags.metastore,
                                .output = flags.table,
                                .partition = flags.partition};
  ASSIGN_OR_RETURN(const auto file_systems, FileSystemsFrom(flags));
  ASSIGN_OR_RETURN(const v1::TableOutput output,
                   PlanTableOutput(request, *file_systems));
  ASSIGN_OR_RETURN(FileSystem * fs, file_systems->For(output.location()));
  // This raises the limit on open files. Each partition needs one.
  PrepareToServe();
  const auto clean_up = [&] {
    fs->RemoveTree(ScratchOf(output)).IgnoreError();
  };
  // Whichever comes first, a signal or the commit, runs to its end.
  std::atomic<bool> is_decided = false;
  const StopSignalHandler handler([&](int) {
    if (is_decided.exchange(true)) return;
    clean_up();
    _exit(1);
  });
  const absl::StatusOr<int64_t> rows = WriteRows(output, *file_systems);
  const absl::Status status =
      is_decided.exchange(true) ? absl::CancelledError("interrupted")
      : rows.ok()               ? PublishOrWithdraw(output, *file_systems)
                                : rows.status();
  clean_up();
  RETURN_IF_ERROR(status);
  flags.json
      ? PrintBytes(ToText({{"name", output.table()}, {"rows", *rows}}) + "\n")
      : PrintToStderr(absl::StrCat("wrote ", Plural(*rows, "row"), " to ",
                                   output.table()));
  return absl::OkStatus();
}

absl::Status DecodeTable(const LayoutFlags& flags) {
  ASSIGN_OR_RETURN(const v1::TextLayout layout, LayoutFrom(flags));
  ASSIGN_OR_RETURN(const TextFormat format, TextFormat::Parse(layout));
  for (const std::string& problem : FindMisleadingProperties(layout)) {
    PrintWarning(problem);
  }
  RecordStream records(format, MembersOf(format.columns));
  return ForEachBlock(
      RowFormatOf(format), [&records](absl::string_view block) -> absl::Status {
        ASSIGN_OR_RETURN(const absl::string_view json, records.Decode(block));
        PrintBytes(json);
        return absl::OkStatus();
      });
}

}  // namespace jobtracker::cli
