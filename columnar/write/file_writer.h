#ifndef COLUMNAR_WRITE_FILE_WRITER_H_
#define COLUMNAR_WRITE_FILE_WRITER_H_

#include <memory>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "arrow/type_fwd.h"
#include "arrow/util/type_fwd.h"
#include "catalog/schema.h"
#include "columnar/link.h"

namespace jobtracker::columnar {

// Writes one file, and sends its bytes over the link.
class FileWriter {
 public:
  static absl::StatusOr<std::unique_ptr<FileWriter>> Create(
      const v1::TextLayout& layout, Link& link);
  virtual ~FileWriter() = default;

  // See Request.append.
  absl::Status Append(const std::string& rows);
  virtual absl::Status Close() = 0;

 protected:
  virtual absl::Status Open(arrow::Compression::type codec) = 0;
  // `bytes` is about what the batch takes as text.
  virtual absl::Status Write(const arrow::RecordBatch& batch, size_t bytes) = 0;

  const arrow::Schema& schema() const { return *schema_; }

 private:
  absl::Status AppendRows(std::span<const Value* const> rows, size_t bytes);

  v1::TableFormat format_ = v1::TABLE_FORMAT_PARQUET;
  // A struct of the columns.
  HiveType row_type_ = {HiveType::Kind::kStruct};
  std::shared_ptr<arrow::Schema> schema_;
};

}  // namespace jobtracker::columnar

#endif  // COLUMNAR_WRITE_FILE_WRITER_H_
