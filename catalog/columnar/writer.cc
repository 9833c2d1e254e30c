#include "catalog/columnar/writer.h"

#include <unistd.h>

#include <utility>
#include <vector>

#include "base/files.h"
#include "base/status.h"
#include "catalog/columnar/helper.h"
#include "catalog/columnar/values.h"

namespace jobtracker {
namespace {

class ColumnarEncoder final : public FileEncoder {
 public:
  ColumnarEncoder(const v1::TextLayout& layout, std::vector<Field> columns,
                  std::string spool_directory,
                  std::unique_ptr<ColumnarHelper> helper)
      : layout_(layout),
        columns_(std::move(columns)),
        spool_directory_(std::move(spool_directory)),
        helper_(std::move(helper)) {}

  // Messages that are joined parse as one, so these add up to a list of rows.
  absl::StatusOr<std::string> Encode(std::span<const Json* const> values,
                                     bool /*is_first_of_file*/) override {
    rows_.Clear();
    columnar::Value& row = *rows_.add_items();
    for (size_t i = 0; i < columns_.size(); ++i) {
      const absl::Status status = ToValue(columns_[i].type, values[i],
                                          layout_.format(), *row.add_items());
      if (!status.ok()) return Annotate("column " + columns_[i].name, status);
    }
    return rows_.SerializeAsString();
  }

  absl::StatusOr<std::unique_ptr<OutputStream>> Wrap(
      std::unique_ptr<OutputStream> file) override {
    if (file_ == nullptr) {
      RETURN_IF_ERROR(Create(std::move(file)));
      return std::make_unique<DirectRows>(*this);
    }
    if (!spool_.is_open()) {
      ASSIGN_OR_RETURN(spool_, MakeUnnamedFile(spool_directory_));
    }
    return std::make_unique<SpooledRows>(*this, std::move(file));
  }

 private:
  class DirectRows final : public OutputStream {
   public:
    explicit DirectRows(ColumnarEncoder& encoder) : encoder_(encoder) {}

    absl::Status Write(absl::string_view rows) override {
      return encoder_.Append(rows);
    }
    absl::Status Close() override { return encoder_.CloseFile(); }

   private:
    ColumnarEncoder& encoder_;
  };

  class SpooledRows final : public OutputStream {
   public:
    SpooledRows(ColumnarEncoder& encoder, std::unique_ptr<OutputStream> file)
        : encoder_(encoder), file_(std::move(file)) {}

    absl::Status Write(absl::string_view rows) override {
      pieces_.emplace_back(lseek(spool(), 0, SEEK_CUR), rows.size());
      return Annotate(kSpoolName, WriteAll(spool(), rows));
    }

    absl::Status Close() override {
      RETURN_IF_ERROR(encoder_.CloseFile());
      RETURN_IF_ERROR(encoder_.Create(std::move(file_)));
      for (const auto& [offset, size] : pieces_) {
        std::string rows(size, '\0');
        const ssize_t count = pread(spool(), rows.data(), size, offset);
        if (count < 0) return ErrnoError(kSpoolName);
        if (count != std::ssize(rows))
          return absl::DataLossError(absl::StrCat(kSpoolName, " is cut off"));
        RETURN_IF_ERROR(encoder_.Append(rows));
      }
      return encoder_.CloseFile();
    }

   private:
    static constexpr const char* kSpoolName = "the local copy of the rows";

    int spool() const { return encoder_.spool_.get(); }

    ColumnarEncoder& encoder_;
    std::unique_ptr<OutputStream> file_;
    std::vector<std::pair<off_t, size_t>> pieces_;
  };

  absl::Status Create(std::unique_ptr<OutputStream> file) {
    file_ = std::move(file);
    columnar::Request request;
    *request.mutable_create() = layout_;
    return Call(request);
  }

  absl::Status Append(absl::string_view rows) {
    if (rows.empty()) return absl::OkStatus();
    if (file_ == nullptr) return absl::InternalError("the file is closed");
    columnar::Request request;
    request.set_append(rows.data(), rows.size());
    return Call(request);
  }

  absl::Status CloseFile() {
    if (file_ == nullptr) return absl::OkStatus();
    columnar::Request request;
    request.set_close(true);
    RETURN_IF_ERROR(Call(request));
    return std::exchange(file_, nullptr)->Close();
  }

  absl::Status Call(const columnar::Request& request) {
    RETURN_IF_ERROR(helper_->Send(request));
    while (true) {
      columnar::Reply reply;
      RETURN_IF_ERROR(helper_->Receive(reply));
      if (reply.has_done()) return absl::OkStatus();
      RETURN_IF_ERROR(file_->Write(reply.output()));
    }
  }

  const v1::TextLayout layout_;
  const std::vector<Field> columns_;
  const std::string spool_directory_;
  const std::unique_ptr<ColumnarHelper> helper_;
  // The one that the helper is writing.
  std::unique_ptr<OutputStream> file_;
  UniqueFd spool_;
  // Kept for its memory.
  columnar::Value rows_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<FileEncoder>> MakeColumnarEncoder(
    const v1::TextLayout& layout, std::string spool_directory) {
  ASSIGN_OR_RETURN(std::vector<Field> columns, ParseTypes(layout.columns()));
  ASSIGN_OR_RETURN(auto helper, ColumnarHelper::Start());
  return std::make_unique<ColumnarEncoder>(layout, std::move(columns),
                                           std::move(spool_directory),
                                           std::move(helper));
}

}  // namespace jobtracker
