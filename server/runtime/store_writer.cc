#include "server/runtime/store_writer.h"

#include <utility>

namespace jobtracker {

StoreWriter::StoreWriter(Store& store, std::function<void()> on_written)
    : store_(store),
      on_written_(std::move(on_written)),
      thread_([this] { Run(); }) {}

void StoreWriter::Stop() {
  work_.Close();
  if (thread_.joinable()) thread_.join();
}

void StoreWriter::StartWrite(std::shared_ptr<const WriteBatch> batch) {
  work_.Push([this, batch = std::move(batch)] {
    absl::Status status = Write(*batch);
    {
      const MutexLock lock(mutex_);
      result_ = std::move(status);
    }
    on_written_();
  });
}

std::optional<absl::Status> StoreWriter::TakeResult() {
  const MutexLock lock(mutex_);
  return std::exchange(result_, std::nullopt);
}

void StoreWriter::Run() {
  while (auto items = work_.Take()) {
    for (auto& item : *items) item();
  }
}

absl::Status StoreWriter::Write(const WriteBatch& batch) {
  if (batch.puts.empty() && batch.deletions.empty()) return absl::OkStatus();
  const auto start = Latency::Clock::now();
  absl::Status status = store_.Write(batch);
  latency_.AddSince(start);
  return status;
}

}  // namespace jobtracker
