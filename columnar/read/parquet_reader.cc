#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "arrow/record_batch.h"
#include "arrow/util/key_value_metadata.h"
#include "columnar/arrow_status.h"
#include "columnar/read/file_reader.h"
#include "parquet/arrow/reader.h"
#include "parquet/arrow/schema.h"
#include "parquet/file_reader.h"
#include "parquet/metadata.h"

namespace jobtracker::columnar {
namespace {

// Java's names: those of the zone database, and such as "GMT+08:00".
absl::StatusOr<absl::TimeZone> FindZone(const std::string& name) {
  const std::string offset(
      absl::StripPrefix(absl::StripPrefix(name, "GMT"), "UTC"));
  absl::Time midnight = absl::UnixEpoch();
  if (offset.empty() || absl::ParseTime("%Ez", offset, &midnight, nullptr)) {
    return absl::FixedTimeZone(
        -static_cast<int>(absl::ToUnixSeconds(midnight)));
  }
  // Otherwise the library would open any path.
  const bool is_name =
      !name.starts_with('/') && name.find_first_of(".:") == std::string::npos;
  if (absl::TimeZone zone; is_name && absl::LoadTimeZone(name, &zone)) {
    return zone;
  }
  return Invalid("it was written in the time zone ", name,
                 ", which this machine's tzdata lacks");
}

// How the program that wrote a file means its dates and times.
struct TimeConventions {
  explicit TimeConventions(const parquet::FileMetaData& file) {
    const auto value_of = [&file](const char* key) {
      const auto& pairs = file.key_value_metadata();
      return pairs != nullptr && pairs->Contains(key)
                 ? std::optional(*pairs->Get(key))
                 : std::nullopt;
    };
    if (file.schema()->name() == "hive_schema" &&
        file.created_by().starts_with("parquet-mr version")) {
      has_hybrid_dates = value_of("writer.date.proleptic") != "true";
      has_hybrid_int96 = true;
    }
    if (value_of("org.apache.spark.sql.parquet.row.metadata")) {
      const std::string version =
          value_of("org.apache.spark.version").value_or("");
      has_hybrid_dates = has_hybrid_int64 =
          version < "3.0" || value_of("org.apache.spark.legacyDateTime");
      has_hybrid_int96 =
          version < "3.1" || value_of("org.apache.spark.legacyINT96");
    }
    int96_zone = FindZone(value_of("writer.time.zone").value_or("UTC"));
  }

  bool has_hybrid_dates = false;
  bool has_hybrid_int64 = false;
  bool has_hybrid_int96 = false;
  absl::StatusOr<absl::TimeZone> int96_zone;
};

class ParquetReader final : public FileReader {
 public:
  explicit ParquetReader(FileBytes& bytes)
      : file_(MakeArrowFile(bytes.length(),
                            std::bind_front(&FileBytes::Read, &bytes))) {}

  absl::Status Open() {
    ASSIGN_OR_RETURN(reader_, OpenWith(arrow::TimeUnit::NANO));
    metadata_ = reader_->parquet_reader()->metadata();
    const TimeConventions times(*metadata_);
    for (const auto& field : reader_->manifest().schema_fields) {
      Column& column = contents_.columns.emplace_back(
          Column{field.field->name(), field.field->type()});
      leaves_.emplace_back();
      column.annotation = AnnotationOf(field, times);
    }
    for (int i = 0; i < metadata_->num_row_groups(); ++i) {
      const auto group = metadata_->RowGroup(i);
      contents_.row_groups.push_back({StartOf(*group), group->num_rows()});
    }
    return absl::OkStatus();
  }

  const Contents& contents() const override { return contents_; }

  absl::StatusOr<std::vector<ByteRange>> RangesOf(
      int row_group, const std::vector<int>& columns) override {
    std::vector<ByteRange> all;
    // One at a time, since those of old files overlap, which Arrow refuses.
    for (const int leaf : LeavesOf(columns)) {
      ASSIGN_OR_RETURN(const std::vector<ByteRange> ranges,
                       FromArrow(reader_->parquet_reader()->GetReadRanges(
                           {row_group}, {leaf})));
      all.insert(all.end(), ranges.begin(), ranges.end());
    }
    return all;
  }

  absl::Status Read(int row_group, const std::vector<int>& columns,
                    const BatchSink& take) override {
    ASSIGN_OR_RETURN(const auto batches,
                     FromArrow(reader_->GetRecordBatchReader(
                         {row_group}, LeavesOf(columns))));
    // The columns with INT96 are decoded twice. See ColumnValues.
    std::vector<int> twice = columns;
    std::erase_if(twice, [this](int i) { return !leaves_[i].has_int96; });
    std::unique_ptr<arrow::RecordBatchReader> in_seconds;
    if (!twice.empty()) {
      if (seconds_reader_ == nullptr) {
        ASSIGN_OR_RETURN(seconds_reader_, OpenWith(arrow::TimeUnit::SECOND));
      }
      ASSIGN_OR_RETURN(in_seconds,
                       FromArrow(seconds_reader_->GetRecordBatchReader(
                           {row_group}, LeavesOf(twice))));
    }
    while (true) {
      ASSIGN_OR_RETURN(const auto batch, FromArrow(batches->Next()));
      if (batch == nullptr) return absl::OkStatus();
      std::shared_ptr<arrow::RecordBatch> seconds;
      if (in_seconds != nullptr) {
        ASSIGN_OR_RETURN(seconds, FromArrow(in_seconds->Next()));
        if (seconds == nullptr || seconds->num_rows() != batch->num_rows()) {
          return absl::DataLossError("its columns differ in length");
        }
      }
      std::vector<ColumnValues> values;
      for (size_t i = 0, next = 0; i < columns.size(); ++i) {
        values.push_back(
            {batch->columns().at(i), leaves_[columns[i]].has_int96
                                         ? seconds->columns().at(next++)
                                         : nullptr});
      }
      RETURN_IF_ERROR(take(values));
    }
  }

 private:
  // Parquet stores each plain member of a column by itself.
  struct Leaves {
    std::vector<int> indexes;
    bool has_int96 = false;
  };

  absl::StatusOr<std::unique_ptr<parquet::arrow::FileReader>> OpenWith(
      arrow::TimeUnit::type int96_unit) const {
    constexpr size_t kLikelyFooterBytes = 16 << 10;
    parquet::ReaderProperties pages(arrow::system_memory_pool());
    pages.set_page_checksum_verification(true);
    pages.set_footer_read_size(kLikelyFooterBytes);
    parquet::ArrowReaderProperties arrays(/*use_threads=*/false);
    arrays.set_pre_buffer(false);
    arrays.set_batch_size(kBatchRows);
    arrays.set_coerce_int96_timestamp_unit(int96_unit);
    // A batch may have more than 2 GiB of text.
    arrays.set_binary_type(arrow::Type::LARGE_BINARY);
    parquet::arrow::FileReaderBuilder builder;
    RETURN_IF_ERROR(FromArrow(builder.Open(file_, pages, metadata_)));
    return FromArrow(builder.memory_pool(arrow::system_memory_pool())
                         ->properties(arrays)
                         ->Build());
  }

  // Also notes the leaves of the last column, and why it cannot be read.
  Annotation AnnotationOf(const parquet::arrow::SchemaField& field,
                          const TimeConventions& times) {
    Annotation annotation;
    if (!field.is_leaf()) {
      // A map has its key and value inside one struct.
      const bool is_map = field.field->type()->id() == arrow::Type::MAP;
      for (const auto& child :
           (is_map ? field.children.at(0) : field).children) {
        annotation.children.push_back(AnnotationOf(child, times));
      }
      return annotation;
    }
    absl::Status& status = contents_.columns.back().status;
    leaves_.back().indexes.push_back(field.column_index);
    if (IsEncrypted(field.column_index)) {
      status = Invalid("it is encrypted, which is not supported");
    }
    const auto& leaf = *metadata_->schema()->Column(field.column_index);
    annotation.is_text = leaf.logical_type()->is_enum();
    annotation.may_be_text = true;
    annotation.is_interval = leaf.logical_type()->is_interval();
    annotation.is_hybrid_calendar = leaf.logical_type()->is_date()
                                        ? times.has_hybrid_dates
                                        : times.has_hybrid_int64;
    if (leaf.physical_type() == parquet::Type::INT96) {
      leaves_.back().has_int96 = true;
      annotation.is_hybrid_calendar = times.has_hybrid_int96;
      status.Update(times.int96_zone.status());
      annotation.zone = times.int96_zone.value_or(absl::UTCTimeZone());
    }
    return annotation;
  }

  bool IsEncrypted(int leaf) const {
    // Without its key, even a column's metadata cannot be read.
    const auto check = [&] {
      return metadata_->RowGroup(0)->ColumnChunk(leaf)->crypto_metadata() ==
                     nullptr
                 ? absl::OkStatus()
                 : absl::PermissionDeniedError("");
    };
    return metadata_->is_encryption_algorithm_set() &&
           metadata_->num_row_groups() > 0 && !Catching(check).ok();
  }

  // Some writers leave the row group's own offset out, or get it wrong.
  static int64_t StartOf(const parquet::RowGroupMetaData& group) {
    if (group.num_columns() == 0) return 0;
    const auto first = group.ColumnChunk(0);
    return first->has_dictionary_page() && first->dictionary_page_offset() > 0
               ? first->dictionary_page_offset()
               : first->data_page_offset();
  }

  std::vector<int> LeavesOf(const std::vector<int>& columns) const {
    std::vector<int> all;
    for (const int column : columns) {
      std::ranges::copy(leaves_[column].indexes, std::back_inserter(all));
    }
    return all;
  }

  const std::shared_ptr<arrow::io::RandomAccessFile> file_;
  std::shared_ptr<parquet::FileMetaData> metadata_;
  std::unique_ptr<parquet::arrow::FileReader> reader_;
  std::unique_ptr<parquet::arrow::FileReader> seconds_reader_;
  Contents contents_;
  // One for each column.
  std::vector<Leaves> leaves_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<FileReader>> OpenParquet(FileBytes& bytes) {
  auto reader = std::make_unique<ParquetReader>(bytes);
  RETURN_IF_ERROR(reader->Open());
  return reader;
}

}  // namespace jobtracker::columnar
