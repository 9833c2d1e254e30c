#ifndef SERVER_RUNTIME_STORE_WRITER_H_
#define SERVER_RUNTIME_STORE_WRITER_H_

#include <functional>
#include <memory>
#include <optional>
#include <thread>

#include "absl/functional/any_invocable.h"
#include "absl/status/status.h"
#include "base/mailbox.h"
#include "base/mutex.h"
#include "server/runtime/latency.h"
#include "server/store/store.h"

namespace jobtracker {

// A thread that writes the event loop's batches, so that the loop never waits
// for the disk. Thread-safe.
class StoreWriter {
 public:
  // `on_written` runs on the writer's thread after each write.
  StoreWriter(Store& store, std::function<void()> on_written);
  ~StoreWriter() { Stop(); }

  // Finishes the work that it has been given. Only the owner calls this.
  void Stop();

  // The result of the previous write must have been taken.
  void StartWrite(std::shared_ptr<const WriteBatch> batch);
  // Nothing if no write has ended since the last call.
  std::optional<absl::Status> TakeResult();

  // Frees an object that is large enough to hold up the event loop.
  template <typename T>
  void Free(std::unique_ptr<T> object) {
    work_.Push([object = std::move(object)]() mutable { object.reset(); });
  }

  const Latency& latency() const { return latency_; }

 private:
  void Run();
  absl::Status Write(const WriteBatch& batch);

  Store& store_;
  const std::function<void()> on_written_;
  Latency latency_;
  Mailbox<absl::AnyInvocable<void()>> work_;
  Mutex mutex_;
  std::optional<absl::Status> result_ ABSL_GUARDED_BY(mutex_);
  std::thread thread_;
};

}  // namespace jobtracker

#endif  // SERVER_RUNTIME_STORE_WRITER_H_
