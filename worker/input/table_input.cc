#include "worker/input/table_input.h"

#include <utility>

#include "absl/strings/string_view.h"
#include "base/status.h"
#include "catalog/columnar/projection.h"
#include "catalog/table_format.h"
#include "catalog/text/row_decoder.h"
#include "worker/input/split_input.h"

namespace jobtracker {
namespace {

class TableSplit final : public TaskInput {
 public:
  TableSplit(std::unique_ptr<TaskInput> text,
             std::unique_ptr<RecordStream> records)
      : text_(std::move(text)), records_(std::move(records)) {}

  absl::StatusOr<absl::string_view> Next() override {
    while (true) {
      ASSIGN_OR_RETURN(const absl::string_view text, text_->Next());
      ASSIGN_OR_RETURN(const absl::string_view json, records_->Decode(text));
      if (!json.empty() || text.empty()) return json;
    }
  }
  double progress() const override { return text_->progress(); }
  int64_t lines() const override { return records_->records(); }

 private:
  const std::unique_ptr<TaskInput> text_;
  const std::unique_ptr<RecordStream> records_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<TaskInput>> OpenTableSplit(
    const TableRead& read, int32_t split,
    const std::vector<FileRange>& ranges) {
  const auto& [table, names, opener, rows] = read;
  ASSIGN_OR_RETURN(const v1::TableInput::Partition* partition,
                   PartitionOfSplit(table, split));
  const v1::TextLayout& layout = table.layouts(partition->layout());
  const std::vector<std::string> values(partition->values().begin(),
                                        partition->values().end());
  ASSIGN_OR_RETURN(std::vector<RecordMember> members,
                   MembersOf(table, values, names));
  if (IsColumnar(layout)) {
    return std::make_unique<SplitInput>(
        opener, ranges,
        SplitInput::Options{.rows = &rows,
                            .projection = ProjectionOf(table, layout, members),
                            .table_format = layout.format()});
  }
  ASSIGN_OR_RETURN(TextFormat format, TextFormat::Parse(layout));
  // Only the split that starts the file has its header, and SplitInput knows
  // which.
  const bool skips_line =
      format.is_splittable() && std::exchange(format.header_lines, 0) == 1;
  const SplitInput::Options options = {
      skips_line ? v1::CommandJob::HEADER_SKIP : v1::CommandJob::HEADER_NONE,
      RowFormatOf(format)};
  return std::make_unique<TableSplit>(
      std::make_unique<SplitInput>(opener, ranges, options),
      std::make_unique<RecordStream>(std::move(format), std::move(members)));
}

}  // namespace jobtracker
