#include "columnar/read/scan.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "arrow/array.h"
#include "arrow/array/util.h"
#include "base/limits.h"
#include "base/line_joiner.h"
#include "columnar/arrow_status.h"
#include "columnar/read/record_plan.h"
#include "columnar/read/value_json.h"

namespace jobtracker::columnar {
namespace {

// Small row groups are fetched together, until they have this many bytes.
constexpr int64_t kFetchBytes = 4 << 20;
constexpr size_t kReplyBytes = 128 << 10;

absl::StatusOr<std::unique_ptr<FileReader>> OpenReader(const File& file,
                                                       FileBytes& bytes) {
  const bool is_orc = file.format() == v1::TABLE_FORMAT_ORC;
  auto reader =
      Catching([&] { return is_orc ? OpenOrc(bytes) : OpenParquet(bytes); });
  // The other errors are the library's.
  if (reader.ok() || absl::IsInvalidArgument(reader.status())) return reader;
  return Annotate(absl::StrCat("it is cut off, damaged, encrypted or not ",
                               is_orc ? "ORC" : "Parquet"),
                  reader.status());
}

// Whatever the footer says, each row group then belongs to exactly one of any
// ranges that cover the file, and the ranges have them in order.
std::vector<int64_t> RowGroupStarts(const FileReader& reader,
                                    int64_t file_length) {
  std::vector<int64_t> starts;
  for (const FileReader::RowGroup& group : reader.contents().row_groups) {
    starts.push_back(std::clamp(group.start, starts.empty() ? 0 : starts.back(),
                                file_length - 1));
  }
  return starts;
}

class Scanner {
 public:
  Scanner(FileReader& reader, FileBytes& bytes, RecordPlan plan,
          bool prints_objects, Link& link)
      : reader_(reader),
        bytes_(bytes),
        plan_(std::move(plan)),
        link_(link),
        start_(prints_objects ? "{" : ""),
        end_(prints_objects ? "}\n" : "\n") {
    for (const RecordPlan::Member& member : plan_.members) {
      std::string label =
          prints_objects ? LabelOf(member.name, labels_.empty()) : "";
      labels_.push_back(member.column ? label : label + member.json);
      if (member.column) columns_.push_back(*member.column);
    }
    std::ranges::sort(columns_);
    columns_.erase(std::unique(columns_.begin(), columns_.end()),
                   columns_.end());
  }

  // Reads the row groups from `first` up to `end`.
  absl::Status Run(int first, int end) {
    RETURN_IF_ERROR(CheckColumns());
    for (int i = first; i < end; ++i)
      all_rows_ += static_cast<double>(RowsOf(i));
    for (int i = first, fetched_to = first; i < end; ++i) {
      const absl::Status status = Catching([&] {
        if (i == fetched_to) RETURN_IF_ERROR(Prefetch(fetched_to, end));
        return ReadRowGroup(i);
      });
      if (absl::IsInvalidArgument(status)) return status;
      RETURN_IF_ERROR(Annotate("it is damaged", status));
      if (i + 1 == fetched_to) bytes_.Forget();
    }
    Flush();
    return absl::OkStatus();
  }

 private:
  const FileReader::Contents& file() const { return reader_.contents(); }
  int64_t RowsOf(int row_group) const {
    return file().row_groups[row_group].rows;
  }

  // For an error about a member that the file has.
  std::string NameOf(const RecordPlan::Member& member) const {
    const std::string& stored = file().columns[*member.column].name;
    return absl::StrCat(
        "column ", member.name,
        absl::EqualsIgnoreCase(stored, member.name)
            ? ""
            : ", which by its position is the file's " + stored);
  }

  // So that a type is refused even where there are no rows.
  absl::Status CheckColumns() const {
    std::vector<ColumnValues> empty;
    for (const int index : columns_) {
      const FileReader::Column& column = file().columns[index];
      RETURN_IF_ERROR(Annotate("column " + column.name, column.status));
      ASSIGN_OR_RETURN(empty.emplace_back().values,
                       FromArrow(arrow::MakeArrayOfNull(column.type, 0)));
    }
    return MakePrinters(empty).status();
  }

  // Moves `next` past the row groups that it has fetched.
  absl::Status Prefetch(int& next, int end) {
    std::vector<ByteRange> all;
    for (uint64_t total = 0; next < end && total < kFetchBytes; ++next) {
      if (columns_.empty() || RowsOf(next) == 0) continue;
      ASSIGN_OR_RETURN(const std::vector<ByteRange> ranges,
                       reader_.RangesOf(next, columns_));
      // With no ranges its size is unknown, so it is the last of these.
      if (ranges.empty()) total = kFetchBytes;
      for (const ByteRange& range : ranges) {
        all.push_back(range);
        total += range.length;
      }
    }
    return FromArrow(bytes_.Prefetch(std::move(all)));
  }

  absl::Status ReadRowGroup(int row_group) {
    const int64_t expected = RowsOf(row_group);
    const int64_t before = rows_;
    if (columns_.empty()) {
      RETURN_IF_ERROR(Print({}, expected));
    } else if (expected != 0) {
      RETURN_IF_ERROR(
          reader_.Read(row_group, columns_, [this](const auto& batch) {
            return Print(batch, batch.front().values->length());
          }));
    }
    if (rows_ - before == expected) return absl::OkStatus();
    return absl::DataLossError(
        absl::StrCat("it has ", rows_ - before, " of ", expected, " rows"));
  }

  // One for each member, but empty for those that the file lacks.
  absl::StatusOr<std::vector<Printer>> MakePrinters(
      const std::vector<ColumnValues>& batch) const {
    std::vector<Printer> printers;
    for (const RecordPlan::Member& member : plan_.members) {
      Printer& print = printers.emplace_back();
      if (!member.column) continue;
      const auto place =
          std::ranges::lower_bound(columns_, *member.column) - columns_.begin();
      ASSIGN_OR_RETURN(
          print, Annotate(NameOf(member),
                          MakePrinter(batch[place],
                                      file().columns[*member.column].annotation,
                                      {member.type ? &*member.type : nullptr,
                                       plan_.matches_members_by_position})));
    }
    return printers;
  }

  absl::Status Print(const std::vector<ColumnValues>& batch, int64_t rows) {
    for (const ColumnValues& column : batch) {
      RETURN_IF_ERROR(FromArrow(column.values->Validate()));
      if (column.values->length() != rows) {
        return absl::DataLossError("its columns differ in length");
      }
    }
    ASSIGN_OR_RETURN(const std::vector<Printer> printers, MakePrinters(batch));
    for (int64_t row = 0; row < rows; ++row) {
      std::string& json = *reply_.mutable_rows()->mutable_json_lines();
      json += start_;
      for (size_t i = 0; i < printers.size(); ++i) {
        json += labels_[i];
        if (printers[i] && !printers[i](row, json)) {
          return Invalid(NameOf(plan_.members[i]),
                         ": a date or a time is infinite, or some 30,000 years "
                         "from now; leave it out with --columns");
        }
      }
      json += end_;
      ++rows_;
      if (json.size() > LineJoiner::kMaxLineBytes) {
        return Invalid("a row is over the limit of ",
                       FormatSize(LineJoiner::kMaxLineBytes));
      }
      if (json.size() >= kReplyBytes) Flush();
    }
    return absl::OkStatus();
  }

  void Flush() {
    if (rows_ == sent_rows_) return;
    Rows& rows = *reply_.mutable_rows();
    rows.set_count(rows_ - std::exchange(sent_rows_, rows_));
    rows.set_progress(static_cast<double>(rows_) / all_rows_);
    link_.Send(reply_);
    rows.mutable_json_lines()->clear();
  }

  FileReader& reader_;
  FileBytes& bytes_;
  const RecordPlan plan_;
  Link& link_;
  // Of a record, and of each of its members.
  const std::string start_;
  const std::string end_;
  std::vector<std::string> labels_;
  // Those that are read, in rising order.
  std::vector<int> columns_;
  Reply reply_;
  double all_rows_ = 0;
  int64_t rows_ = 0;
  int64_t sent_rows_ = 0;
};

}  // namespace

absl::Status Describe(const File& file, Link& link) {
  FileBytes bytes(link, file.length());
  ASSIGN_OR_RETURN(const auto reader, OpenReader(file, bytes));
  Reply reply;
  Footer& footer = *reply.mutable_footer();
  for (const FileReader::Column& column : reader->contents().columns) {
    Footer::Column& added = *footer.add_columns();
    added.set_name(column.name);
    added.set_stored_as(column.type->ToString());
    if (const auto type = HiveTypeOf(*column.type, column.annotation)) {
      added.set_type(ToString(*type));
    }
  }
  for (const int64_t start : RowGroupStarts(*reader, file.length())) {
    footer.add_row_group_starts(start);
  }
  for (const FileReader::RowGroup& group : reader->contents().row_groups) {
    footer.set_rows(
        SaturatingAdd(footer.rows(), std::max<int64_t>(group.rows, 0)));
  }
  link.Send(reply);
  return absl::OkStatus();
}

absl::Status RunScan(const Scan& scan, Link& link) {
  FileBytes bytes(link, scan.file().length());
  ASSIGN_OR_RETURN(const auto reader, OpenReader(scan.file(), bytes));
  ASSIGN_OR_RETURN(
      RecordPlan plan,
      PlanRecords(reader->contents(), scan.file().format(), scan.projection()));
  if (!plan.warning.empty()) {
    Reply reply;
    reply.set_warning(plan.warning);
    link.Send(reply);
  }
  const std::vector<int64_t> starts = RowGroupStarts(*reader, bytes.length());
  const auto first_from = [&starts](int64_t offset) {
    return static_cast<int>(std::ranges::lower_bound(starts, offset) -
                            starts.begin());
  };
  const Range& range = scan.range();
  const bool prints_objects =
      !reader->contents().has_bare_rows || !scan.projection().members().empty();
  return Scanner(*reader, bytes, std::move(plan), prints_objects, link)
      .Run(first_from(range.start()),
           first_from(SaturatingAdd(range.start(), range.length())));
}

}  // namespace jobtracker::columnar
