#include "catalog/columnar/reader.h"

#include <utility>

#include "base/status.h"

namespace jobtracker {

std::optional<v1::TableFormat> ColumnarFormatOf(const FileFormat& format) {
  if (format.name == kParquetName) return v1::TABLE_FORMAT_PARQUET;
  if (format.name == kOrcName) return v1::TABLE_FORMAT_ORC;
  return std::nullopt;
}

absl::Status HasNoColumnsError(absl::string_view path) {
  return Invalid(path, " is neither Parquet nor ORC, so it has no columns");
}

absl::Status HasNoLinesError(absl::string_view path) {
  return Invalid(path,
                 " is read as one JSON object a row, so --header, --records "
                 "and a record delimiter do not go with it");
}

absl::StatusOr<columnar::Footer> ColumnarReader::ReadFooter(
    RandomAccessFile file, v1::TableFormat format) {
  columnar::Request request;
  request.mutable_describe()->set_format(format);
  request.mutable_describe()->set_length(file.length());
  RETURN_IF_ERROR(Begin(std::move(file), request));
  RETURN_IF_ERROR(AwaitReply());
  columnar::Footer footer = std::move(*reply_.mutable_footer());
  RETURN_IF_ERROR(AwaitReply());
  return footer;
}

absl::Status ColumnarReader::Scan(RandomAccessFile file, v1::TableFormat format,
                                  int64_t start, int64_t length,
                                  const columnar::Projection& projection) {
  columnar::Request request;
  columnar::Scan& scan = *request.mutable_scan();
  scan.mutable_file()->set_format(format);
  scan.mutable_file()->set_length(file.length());
  scan.mutable_range()->set_start(start);
  scan.mutable_range()->set_length(length);
  *scan.mutable_projection() = projection;
  return Begin(std::move(file), request);
}

absl::StatusOr<absl::string_view> ColumnarReader::Next() {
  RETURN_IF_ERROR(AwaitReply());
  rows_ += reply_.rows().count();
  progress_ = reply_.has_rows() ? reply_.rows().progress() : 1;
  return reply_.rows().json_lines();
}

absl::Status ColumnarReader::Begin(RandomAccessFile file,
                                   const columnar::Request& request) {
  file_ = std::move(file);
  rows_ = 0;
  progress_ = 0;
  warning_.clear();
  if (helper_ == nullptr) {
    ASSIGN_OR_RETURN(helper_, Annotate(file_->path(), ColumnarHelper::Start()));
  }
  return Annotate(file_->path(), helper_->Send(request));
}

absl::Status ColumnarReader::AwaitReply() {
  while (true) {
    absl::Status status = Annotate(file_->path(), helper_->Receive(reply_));
    if (status.ok() && reply_.has_fetch()) status = Serve(reply_.fetch());
    if (!status.ok()) {
      // It may be dead, or be waiting for bytes.
      helper_.reset();
      return status;
    }
    if (reply_.has_warning()) {
      warning_ = absl::StrCat(file_->path(), ": ", reply_.warning());
    } else if (!reply_.has_fetch()) {
      return absl::OkStatus();
    }
  }
}

absl::Status ColumnarReader::Serve(const columnar::Range& range) {
  return file_->Read(range.start(), range.length(), [this](std::string piece) {
    columnar::Request request;
    request.set_data(std::move(piece));
    return Annotate(file_->path(), helper_->Send(request));
  });
}

}  // namespace jobtracker
