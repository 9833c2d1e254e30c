#include "client/node/remote_streams.h"

#include <algorithm>
#include <deque>
#include <future>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/limits.h"
#include "base/status.h"
#include "client/node/data_messages.h"

namespace jobtracker {
namespace {

// Pieces start small, since a reader may want only a few lines.
constexpr int64_t kFirstPieceBytes = 64 << 10;
constexpr int64_t kLargestPieceBytes = 2 << 20;
constexpr size_t kPiecesAhead = 2;
constexpr size_t kWriteBytes = 1 << 20;

class RemoteInput final : public InputStream {
 public:
  RemoteInput(RemoteHost& host, std::string path, const PlannedRead& read)
      : host_(host),
        path_(std::move(path)),
        read_(read),
        asked_to_(read.offset),
        piece_bytes_(read.stops_at_expected_end ? kLargestPieceBytes
                                                : kFirstPieceBytes) {}

  absl::StatusOr<size_t> Read(char* buffer, size_t size) override {
    while (unread_.empty()) {
      if (!piece_.chunks.empty()) {
        chunk_ = std::move(piece_.chunks.front());
        piece_.chunks.pop_front();
        unread_ = chunk_;
      } else if (piece_.is_last) {
        return 0;
      } else {
        RETURN_IF_ERROR(TakeNextPiece());
      }
    }
    const size_t count = unread_.copy(buffer, size);
    unread_.remove_prefix(count);
    return count;
  }

  absl::Status TakeNextPiece() {
    RETURN_IF_ERROR(status_);
    if (ahead_.empty()) Ask(std::launch::deferred);
    absl::StatusOr<Piece> next = ahead_.front().get();
    ahead_.pop_front();
    status_ = next.status();
    RETURN_IF_ERROR(status_);
    piece_ = *std::move(next);
    while (!piece_.is_last && ahead_.size() < kPiecesAhead &&
           asked_to_ < expected_end()) {
      Ask(std::launch::async);
    }
    return absl::OkStatus();
  }

 private:
  struct Piece {
    std::deque<std::string> chunks;
    bool is_last = false;
  };

  int64_t expected_end() const {
    return std::min(read_.expected_end,
                    read_.identity ? read_.identity->length : INT64_MAX);
  }

  void Ask(std::launch how) {
    // Past the expected end, the reader wants only the rest of its last line.
    constexpr int64_t kRestOfLine = 8 << 10;
    int64_t length = piece_bytes_;
    piece_bytes_ = std::min(2 * piece_bytes_, kLargestPieceBytes);
    if (const int64_t left = expected_end() - asked_to_;
        left >= 0 && left <= length) {
      length = left + (read_.stops_at_expected_end ? 0 : kRestOfLine);
      piece_bytes_ = kFirstPieceBytes;
    }
    ahead_.push_back(
        std::async(how, &RemoteInput::Fetch, this, asked_to_, length));
    asked_to_ = SaturatingAdd(asked_to_, length);
  }

  absl::StatusOr<Piece> Fetch(int64_t offset, int64_t length) const {
    v1::ReadFileRequest request;
    request.set_path(path_);
    request.set_offset(offset);
    request.set_length(length);
    if (read_.identity) *request.mutable_planned() = ToProto(*read_.identity);
    v1::ReadFileResponse response;
    Piece piece;
    int64_t received = 0;
    RETURN_IF_ERROR(host_.Call(
        path_, {request, response, [&] {
                  received += std::ssize(response.data());
                  if (received <= length) {
                    piece.chunks.push_back(std::move(*response.mutable_data()));
                  }
                }}));
    if (received > length) {
      return absl::DataLossError(path_ +
                                 ": its host sent more than was asked for");
    }
    piece.is_last = received < length;
    return piece;
  }

  RemoteHost& host_;
  const std::string path_;
  const PlannedRead read_;
  int64_t asked_to_;
  int64_t piece_bytes_;
  absl::Status status_;
  Piece piece_;
  std::string chunk_;
  absl::string_view unread_;
  // Last, since destroying them waits for fetches that use the other members.
  std::deque<std::future<absl::StatusOr<Piece>>> ahead_;
};

class RemoteOutput final : public OutputStream {
 public:
  RemoteOutput(RemoteHost& host, std::string path) : host_(host) {
    request_.set_path(std::move(path));
  }

  absl::Status Write(absl::string_view bytes) override {
    absl::StrAppend(request_.mutable_data(), bytes);
    return request_.data().size() < kWriteBytes ? absl::OkStatus() : Send();
  }

  absl::Status Close() override {
    request_.set_sync(true);
    return Send();
  }

  absl::Status Send() {
    const std::string& path = request_.path();
    ASSIGN_OR_RETURN(const v1::DataServer server, host_.ServerOf(path));
    if (request_.offset() == 0) authority_ = server.authority();
    // A power cut may have lost bytes that were written and not yet synced.
    if (server.authority() != authority_) {
      return HostOutOfReachError(path + ": its host's worker has restarted");
    }
    v1::WriteFileResponse response;
    RETURN_IF_ERROR(host_.Call(
        path,
        {.request = request_, .response = response, .changes_files = true}));
    request_.set_offset(request_.offset() + std::ssize(request_.data()));
    request_.clear_data();
    return absl::OkStatus();
  }

 private:
  RemoteHost& host_;
  // Holds the bytes that are yet to be sent.
  v1::WriteFileRequest request_;
  // Of the worker that took the first bytes.
  std::string authority_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<InputStream>> OpenRemoteFile(
    RemoteHost& host, std::string path, const PlannedRead& read) {
  auto input = std::make_unique<RemoteInput>(host, std::move(path), read);
  RETURN_IF_ERROR(input->TakeNextPiece());
  return input;
}

absl::StatusOr<std::unique_ptr<OutputStream>> CreateRemoteFile(
    RemoteHost& host, std::string path) {
  auto output = std::make_unique<RemoteOutput>(host, std::move(path));
  RETURN_IF_ERROR(output->Send());
  return output;
}

}  // namespace jobtracker
