#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "arrow/adapters/orc/adapter.h"
#include "columnar/arrow_status.h"
#include "columnar/orc_metadata.h"
#include "columnar/read/file_reader.h"
#include "columnar/read/orc_times.h"

namespace jobtracker::columnar {
namespace {

using arrow::adapters::orc::ORCFileReader;

class OrcReader final : public FileReader {
 public:
  explicit OrcReader(FileBytes& bytes) : bytes_(bytes) {}

  absl::Status Open() {
    ASSIGN_OR_RETURN(reader_, OpenEndingWith(bytes_.length(), ""));
    if (!tail_.ParseFromString(reader_->GetSerializedFileTail()) ||
        footer().types().empty()) {
      return absl::DataLossError("its footer cannot be parsed");
    }
    // The library would give the masks that stand in for the real values.
    if (footer().has_encryption()) {
      return Invalid("it is encrypted, which is not supported");
    }
    contents_.has_bare_rows = footer().types(0).kind() != kOrcStruct;
    if (contents_.has_bare_rows) {
      ASSIGN_OR_RETURN(reader_,
                       OpenEndingWith(0, "ORC" + EndingWithStructs(tail_, {})));
    }
    ASSIGN_OR_RETURN(const auto schema, FromArrow(reader_->ReadSchema()));
    for (int i = 0; i < schema->num_fields(); ++i) {
      contents_.columns.push_back({schema->field(i)->name(),
                                   schema->field(i)->type(),
                                   AnnotationOf(TypeOf(i))});
    }
    for (const orc::Stripe& stripe : footer().stripes()) {
      contents_.row_groups.push_back({static_cast<int64_t>(stripe.offset()),
                                      static_cast<int64_t>(stripe.rows())});
    }
    return absl::OkStatus();
  }

  const Contents& contents() const override { return contents_; }

  absl::StatusOr<std::vector<ByteRange>> RangesOf(
      int row_group, const std::vector<int>& columns) override {
    const orc::Stripe& stripe = footer().stripes(row_group);
    // The index, which comes first, is only for skipping rows.
    const uint64_t data_start = stripe.offset() + stripe.index_length();
    std::vector<ByteRange> ranges;
    if (columns.size() == contents_.columns.size()) {
      ranges.push_back(
          ToRange(data_start, stripe.data_length() + stripe.footer_length()));
      return ranges;
    }
    // Without it, the library asks for each piece when it needs it.
    const auto stripe_footer = ReadFooterOf(stripe);
    if (!stripe_footer.ok()) return ranges;
    uint64_t offset = stripe.offset();
    const auto& first_types = footer().types(0).subtypes();
    for (const auto& stream : stripe_footer->streams()) {
      const auto column =
          std::ranges::upper_bound(first_types, stream.column()) -
          first_types.begin() - 1;
      if (offset >= data_start &&
          (column < 0 || std::ranges::binary_search(columns, column))) {
        ranges.push_back(ToRange(offset, stream.length()));
      }
      offset += stream.length();
    }
    return ranges;
  }

  absl::Status Read(int row_group, const std::vector<int>& columns,
                    const BatchSink& take) override {
    if (!contents_.has_bare_rows) return ReadStripe(row_group, columns, take);
    const orc::Stripe& stripe = footer().stripes(row_group);
    ASSIGN_OR_RETURN(orc::StripeFooter stripe_footer, ReadFooterOf(stripe));
    ASSIGN_OR_RETURN(
        reader_,
        OpenEndingWith(FooterRangeOf(stripe).offset,
                       EndingWithStructs(tail_, {{stripe, stripe_footer}})));
    return ReadStripe(0, columns, take);
  }

 private:
  using Batches = std::shared_ptr<arrow::RecordBatchReader>;

  static ByteRange ToRange(uint64_t offset, uint64_t length) {
    return {static_cast<int64_t>(offset), static_cast<int64_t>(length)};
  }
  static ByteRange FooterRangeOf(const orc::Stripe& stripe) {
    return ToRange(
        stripe.offset() + stripe.index_length() + stripe.data_length(),
        stripe.footer_length());
  }

  const orc::Footer& footer() const { return tail_.footer(); }

  // The library has checked that the types form a tree.
  const orc::Type& TypeOf(int column) const {
    return footer().types(
        contents_.has_bare_rows
            ? 0
            : static_cast<int>(footer().types(0).subtypes(column)));
  }

  Annotation AnnotationOf(const orc::Type& type) const {
    Annotation annotation = {
        .is_padded = type.kind() == kOrcChar,
        // Java's library used no other before it began to say which.
        .is_hybrid_calendar =
            footer().calendar() == orc::Footer::UNKNOWN_CALENDAR
                ? footer().writer() == 0
                : footer().calendar() == orc::Footer::JULIAN_GREGORIAN};
    for (const uint32_t subtype : type.subtypes()) {
      annotation.children.push_back(
          AnnotationOf(footer().types(static_cast<int>(subtype))));
    }
    return annotation;
  }

  // Opens the file's first `kept` bytes, followed by `ending`.
  absl::StatusOr<std::unique_ptr<ORCFileReader>> OpenEndingWith(
      int64_t kept, std::string ending) {
    const auto added = arrow::Buffer::FromString(std::move(ending));
    const auto read = [this, kept, added](ByteRange range) -> Bytes {
      if (range.offset >= kept) {
        return arrow::SliceBufferSafe(added, range.offset - kept, range.length);
      }
      if (range.offset < 0 || range.length <= kept - range.offset)
        return bytes_.Read(range);
      ARROW_ASSIGN_OR_RAISE(const auto front,
                            bytes_.Read({range.offset, kept - range.offset}));
      ARROW_ASSIGN_OR_RAISE(
          const auto back,
          arrow::SliceBufferSafe(added, 0, range.length - front->size()));
      return arrow::ConcatenateBuffers({front, back});
    };
    return FromArrow(
        ORCFileReader::Open(MakeArrowFile(kept + added->size(), read),
                            arrow::system_memory_pool()));
  }

  absl::StatusOr<orc::StripeFooter> ReadFooterOf(const orc::Stripe& stripe) {
    ASSIGN_OR_RETURN(const auto stored,
                     FromArrow(bytes_.Read(FooterRangeOf(stripe))));
    return ParseStripeFooter(tail_.postscript(), stored->ToString());
  }

  absl::StatusOr<Batches> OpenStripe(int stripe,
                                     const std::vector<int>& columns,
                                     int64_t batch_rows = kBatchRows) {
    std::vector<std::string> names;
    for (const int column : columns)
      names.push_back(contents_.columns[column].name);
    ASSIGN_OR_RETURN(
        Batches batches,
        FromArrow(reader_->GetStripeReader(
            stripe, batch_rows,
            names.size() == contents_.columns.size() ? std::nullopt
                                                     : std::optional(names))));
    // To the library, a name with a dot may also be a struct's member.
    if (batches->schema()->field_names() == names) return batches;
    return Invalid(
        "a column whose name has a dot is also a struct's member, so only all "
        "columns can be read");
  }

  absl::StatusOr<bool> HasDistantTimes(int stripe, int column) {
    const uint32_t kind = TypeOf(column).kind();
    if (kind != kOrcTimestamp && kind != kOrcInstant) return false;
    ASSIGN_OR_RETURN(const Batches batches, OpenStripe(stripe, {column}));
    for (const auto& batch : *batches) {
      if (!batch.ok()) return IsDistantTimeError(batch.status());
    }
    return false;
  }

  absl::Status ReadStripe(int stripe, const std::vector<int>& columns,
                          const BatchSink& take) {
    std::vector<int> ordinary;
    std::map<int, Batches> distant;
    for (const int column : columns) {
      ASSIGN_OR_RETURN(const bool is_distant, HasDistantTimes(stripe, column));
      if (is_distant) {
        ASSIGN_OR_RETURN(distant[column], OpenStripe(stripe, {column}, 1));
      } else {
        ordinary.push_back(column);
      }
    }
    ASSIGN_OR_RETURN(const Batches batches, OpenStripe(stripe, ordinary));
    for (const auto& batch : *batches) {
      if (IsDistantTimeError(batch.status())) {
        return Invalid(
            "inside an array, a map or a struct, only timestamps from 1678 to "
            "2261 can be read; leave that column out with --columns");
      }
      RETURN_IF_ERROR(FromArrow(batch.status()));
      std::vector<ColumnValues> values;
      size_t next = 0;
      for (const int column : columns) {
        ASSIGN_OR_RETURN(
            values.emplace_back(),
            distant.contains(column)
                ? ReadDistantTimes(*distant[column], (*batch)->num_rows())
                : ColumnValues{(*batch)->columns().at(next++)});
      }
      RETURN_IF_ERROR(take(values));
    }
    return absl::OkStatus();
  }

  FileBytes& bytes_;
  std::unique_ptr<ORCFileReader> reader_;
  orc::FileTail tail_;
  Contents contents_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<FileReader>> OpenOrc(FileBytes& bytes) {
  auto reader = std::make_unique<OrcReader>(bytes);
  RETURN_IF_ERROR(reader->Open());
  return reader;
}

}  // namespace jobtracker::columnar
