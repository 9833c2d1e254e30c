#include "catalog/table_writer.h"

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"
#include "base/line_joiner.h"
#include "base/status.h"
#include "catalog/columnar/writer.h"
#include "catalog/partitions/partition_name.h"
#include "catalog/record_members.h"
#include "catalog/table_format.h"
#include "catalog/text/row_encoder.h"
#include "catalog/text/scalars.h"

namespace jobtracker {
namespace {

constexpr size_t kMaxPartitionsOfTask = 1000;
constexpr size_t kPartitionBufferBytes = 32 << 10;

class TableWriter final : public RowStream {
 public:
  struct Target {
    FileSystem& fs;
    std::string directory;
    std::string file_name;
  };

  TableWriter(const v1::TableOutput& table, std::vector<Field> fields,
              std::unique_ptr<FileEncoder> encoder, Target target)
      : static_values_(table.static_values().begin(),
                       table.static_values().end()),
        target_(std::move(target)),
        fields_(std::move(fields)),
        column_count_(table.layout().columns_size()),
        encoder_(std::move(encoder)) {}

  absl::Status Write(absl::string_view bytes) override {
    return joiner_.Add(bytes, std::bind_front(&TableWriter::TakeLine, this));
  }

  absl::Status Close() override {
    RETURN_IF_ERROR(
        joiner_.Finish(std::bind_front(&TableWriter::TakeLine, this)));
    for (auto& [values, file] : files_) {
      RETURN_IF_ERROR(file.stream->Write(std::exchange(file.buffer, {})));
    }
    for (auto& [values, file] : files_) RETURN_IF_ERROR(file.stream->Close());
    return absl::OkStatus();
  }

  int64_t rows() const override { return rows_; }

 private:
  struct File {
    std::unique_ptr<OutputStream> stream;
    std::string buffer;
  };

  std::span<const Field> keys() const {
    return std::span(fields_).subspan(column_count_);
  }

  absl::Status TakeLine(absl::string_view line) {
    ++line_number_;
    line = absl::StripAsciiWhitespace(absl::StripPrefix(line, kByteOrderMark));
    const absl::Status status =
        line.empty() ? absl::OkStatus() : TakeRecord(line);
    return status.ok() ? status
                       : Annotate(absl::StrCat("line ", line_number_), status);
  }

  absl::Status TakeRecord(absl::string_view line) {
    const absl::StatusOr<Json> record = ParseJson(line);
    if (!record.ok() || !record->is_object()) {
      return Invalid("a record must be a JSON object, all on one line",
                     record.ok() ? "" : "; ", record.status().message());
    }
    ASSIGN_OR_RETURN(const std::vector<const Json*> members,
                     MatchMembers(fields_, *record));
    std::vector<std::string> values;
    for (size_t i = column_count_; i < fields_.size(); ++i) {
      absl::StatusOr<std::string> value = ValueOfKey(fields_[i], members[i]);
      if (!value.ok()) {
        return Annotate("column " + fields_[i].name, value.status());
      }
      values.push_back(value->empty() ? std::string(kNullPartition)
                                      : *std::move(value));
    }

    File& file = files_[values];
    ASSIGN_OR_RETURN(const std::string row,
                     encoder_->Encode(members, file.stream == nullptr));
    if (file.stream == nullptr) {
      ASSIGN_OR_RETURN(file.stream, Create(values));
    }
    file.buffer += row;
    ++rows_;
    return file.buffer.size() < kPartitionBufferBytes
               ? absl::OkStatus()
               : file.stream->Write(std::exchange(file.buffer, {}));
  }

  // A value from --partition overrides the record's, so that records can be
  // copied from one partition to another.
  absl::StatusOr<std::string> ValueOfKey(const Field& key,
                                         const Json* member) const {
    if (const auto given = static_values_.find(key.name);
        given != static_values_.end()) {
      return given->second;
    }
    if (member == nullptr) {
      return Invalid(
          "this partition key must be in each record, or be given with "
          "--partition");
    }
    if (member->is_null()) return "";
    ASSIGN_OR_RETURN(std::string value, ScalarText(key.type, *member));
    if (absl::StrContains(value, '\0')) {
      return Invalid("a partition's value cannot hold a NUL");
    }
    return value;
  }

  absl::StatusOr<std::unique_ptr<OutputStream>> Create(
      const std::vector<std::string>& values) {
    if (files_.size() > kMaxPartitionsOfTask) {
      return Invalid("over the limit of ", kMaxPartitionsOfTask,
                     " partitions for one task; spread them over reducers");
    }
    // One level at a time: if the attempt's directory was removed to fence it,
    // it must not be made again.
    std::string directory = target_.directory;
    for (const absl::string_view level : absl::StrSplit(
             PartitionName(keys(), values), '/', absl::SkipEmpty())) {
      directory = JoinPath(directory, level);
      if (const absl::Status made = target_.fs.MakeDirectory(directory);
          !absl::IsAlreadyExists(made)) {
        RETURN_IF_ERROR(made);
      }
    }
    ASSIGN_OR_RETURN(auto file,
                     target_.fs.Create(JoinPath(directory, target_.file_name)));
    return encoder_->Wrap(std::move(file));
  }

  const std::map<std::string, std::string> static_values_;
  const Target target_;
  // The columns, and then the partition keys.
  const std::vector<Field> fields_;
  const size_t column_count_;
  const std::unique_ptr<FileEncoder> encoder_;
  LineJoiner joiner_;
  int64_t line_number_ = 0;
  int64_t rows_ = 0;
  std::map<std::vector<std::string>, File> files_;
};

absl::StatusOr<std::unique_ptr<FileEncoder>> MakeFileEncoder(
    const v1::TextLayout& layout, const std::string& spool_directory) {
  if (IsColumnar(layout)) return MakeColumnarEncoder(layout, spool_directory);
  ASSIGN_OR_RETURN(TextFormat format, TextFormat::Parse(layout));
  return MakeTextEncoder(std::move(format));
}

}  // namespace

absl::StatusOr<std::unique_ptr<RowStream>> MakeTableWriter(
    const v1::TableOutput& table, FileSystems& file_systems,
    std::string directory, int task) {
  const v1::TextLayout& layout = table.layout();
  ASSIGN_OR_RETURN(FileSystem * fs, file_systems.For(directory));
  ASSIGN_OR_RETURN(std::vector<Field> fields, ParseTypes(layout.columns()));
  ASSIGN_OR_RETURN(const std::vector<Field> keys,
                   ParseTypes(table.partition_keys()));
  fields.insert(fields.end(), keys.begin(), keys.end());
  ASSIGN_OR_RETURN(auto encoder,
                   MakeFileEncoder(layout, file_systems.spool_directory()));
  std::string name = absl::StrFormat("%s%05d", FilePrefixOf(table), task);
  if (IsColumnar(layout)) absl::StrAppend(&name, ".", NameOf(layout.format()));
  return std::make_unique<TableWriter>(
      table, std::move(fields), std::move(encoder),
      TableWriter::Target{*fs, std::move(directory), std::move(name)});
}

std::string FilePrefixOf(const v1::TableOutput& table) {
  return absl::StrCat(kRowFilePrefix, table.write_id(), "-");
}

}  // namespace jobtracker
