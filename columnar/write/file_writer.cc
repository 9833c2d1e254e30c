#include "columnar/write/file_writer.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "arrow/adapters/orc/adapter.h"
#include "arrow/array.h"
#include "arrow/io/interfaces.h"
#include "arrow/record_batch.h"
#include "arrow/util/compression.h"
#include "arrow/util/key_value_metadata.h"
#include "catalog/columnar/properties.h"
#include "columnar/arrow_status.h"
#include "columnar/orc_metadata.h"
#include "columnar/write/arrays.h"
#include "parquet/arrow/writer.h"

namespace jobtracker::columnar {
namespace {

// A writer keeps a row group or a stripe in memory until it is whole.
constexpr size_t kRowGroupBytes = 64 << 20;

// It holds the latest bytes back, so that ORC's ending can still be changed.
class LinkOutput final : public arrow::io::OutputStream {
 public:
  explicit LinkOutput(Link& link) : link_(link) {}

  using OutputStream::Write;

  arrow::Status Write(const void* data, int64_t size) override {
    // A whole column of a row group may come at once, and is not copied whole.
    constexpr int64_t kPieceBytes = 256 << 10;
    for (int64_t at = 0; at < size; at += kPieceBytes) {
      unsent_.append(static_cast<const char*>(data) + at,
                     std::min(kPieceBytes, size - at));
      if (unsent_.size() >= kPieceBytes) SendAllBut(kLongestOrcEnding);
    }
    position_ += size;
    return arrow::Status::OK();
  }
  arrow::Result<int64_t> Tell() const override { return position_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

  std::string& unsent() { return unsent_; }
  void SendAllBut(size_t kept) {
    Reply reply;
    reply.set_output(unsent_.data(), unsent_.size() - kept);
    unsent_.erase(0, unsent_.size() - kept);
    link_.Send(reply);
  }

 private:
  Link& link_;
  std::string unsent_;
  int64_t position_ = 0;
};

// It keeps to what Hive 2.3 reads: the format's first version, and INT96.
class ParquetWriter final : public FileWriter {
 public:
  explicit ParquetWriter(Link& link)
      : output_(std::make_shared<LinkOutput>(link)) {}

  absl::Status Close() override {
    RETURN_IF_ERROR(FromArrow(writer_->Close()));
    output_->SendAllBut(0);
    return absl::OkStatus();
  }

 private:
  absl::Status Open(arrow::Compression::type codec) override {
    parquet::WriterProperties::Builder pages;
    pages.memory_pool(arrow::system_memory_pool())
        ->version(parquet::ParquetVersion::PARQUET_1_0)
        ->compression(codec)
        ->max_row_group_length(INT64_MAX)
        ->enable_page_checksum();
    parquet::ArrowWriterProperties::Builder arrays;
    arrays.enable_deprecated_int96_timestamps();
    ASSIGN_OR_RETURN(writer_, FromArrow(parquet::arrow::FileWriter::Open(
                                  schema(), arrow::system_memory_pool(),
                                  output_, pages.build(), arrays.build())));
    // These keep Hive from moving dates and times.
    return FromArrow(writer_->AddKeyValueMetadata(arrow::key_value_metadata(
        {"writer.date.proleptic", "writer.time.zone"}, {"true", "UTC"})));
  }

  absl::Status Write(const arrow::RecordBatch& batch, size_t bytes) override {
    if (row_group_bytes_ >= kRowGroupBytes) {
      RETURN_IF_ERROR(FromArrow(writer_->NewBufferedRowGroup()));
      row_group_bytes_ = 0;
    }
    row_group_bytes_ += bytes;
    return FromArrow(writer_->WriteRecordBatch(batch));
  }

  const std::shared_ptr<LinkOutput> output_;
  std::unique_ptr<parquet::arrow::FileWriter> writer_;
  size_t row_group_bytes_ = 0;
};

class OrcWriter final : public FileWriter {
 public:
  explicit OrcWriter(Link& link) : output_(link) {}

  absl::Status Close() override {
    RETURN_IF_ERROR(FromArrow(writer_->Close()));
    RETURN_IF_ERROR(AddCalendar(output_.unsent()));
    output_.SendAllBut(0);
    return absl::OkStatus();
  }

 private:
  absl::Status Open(arrow::Compression::type codec) override {
    // As in Hive, a column of few different strings gets a dictionary.
    constexpr double kMostDistinctShare = 0.8;
    ASSIGN_OR_RETURN(
        writer_,
        FromArrow(arrow::adapters::orc::ORCFileWriter::Open(
            &output_, {.stripe_size = kRowGroupBytes,
                       .compression = codec,
                       .dictionary_key_size_threshold = kMostDistinctShare})));
    return absl::OkStatus();
  }

  absl::Status Write(const arrow::RecordBatch& batch,
                     size_t /*bytes*/) override {
    return FromArrow(writer_->Write(batch));
  }

  LinkOutput output_;
  std::unique_ptr<arrow::adapters::orc::ORCFileWriter> writer_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<FileWriter>> FileWriter::Create(
    const v1::TextLayout& layout, Link& link) {
  std::unique_ptr<FileWriter> writer;
  if (layout.format() == v1::TABLE_FORMAT_ORC) {
    writer = std::make_unique<OrcWriter>(link);
  } else {
    writer = std::make_unique<ParquetWriter>(link);
  }
  writer->format_ = layout.format();
  ASSIGN_OR_RETURN(writer->row_type_.fields, ParseTypes(layout.columns()));
  ASSIGN_OR_RETURN(const auto no_rows,
                   FromArrow(ToArray(writer->row_type_, {}, layout.format())));
  writer->schema_ = arrow::schema(no_rows->type()->fields());
  ASSIGN_OR_RETURN(const std::string name, CodecOf(layout));
  ASSIGN_OR_RETURN(const auto codec,
                   FromArrow(arrow::util::Codec::GetCompressionType(name)));
  RETURN_IF_ERROR(writer->Open(codec));
  return writer;
}

absl::Status FileWriter::Append(const std::string& rows) {
  Value list;
  if (!list.ParseFromString(rows)) return Invalid("the rows are garbled");
  return AppendRows(
      {list.items().data(), static_cast<size_t>(list.items_size())},
      rows.size());
}

absl::Status FileWriter::AppendRows(std::span<const Value* const> rows,
                                    size_t bytes) {
  auto structs = ToArray(row_type_, {rows.begin(), rows.end()}, format_);
  // Each half may make do with one unit for its timestamps.
  if (structs.status().IsCapacityError() && rows.size() > 1) {
    RETURN_IF_ERROR(AppendRows(rows.first(rows.size() / 2), bytes / 2));
    return AppendRows(rows.subspan(rows.size() / 2), bytes / 2);
  }
  RETURN_IF_ERROR(FromArrow(structs.status()));
  // The schema always says nanoseconds. Both formats store one kind of
  // timestamp, and their writers take each array's unit from the array.
  return Write(*arrow::RecordBatch::Make(
                   schema_, std::ssize(rows),
                   static_cast<arrow::StructArray&>(**structs).fields()),
               bytes);
}

}  // namespace jobtracker::columnar
