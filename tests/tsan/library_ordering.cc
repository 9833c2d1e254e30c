// Tells the thread sanitizer in what order gRPC and Abseil make things happen.
//
// Debian's gRPC is not instrumented, and it hands work from thread to thread
// with atomics and Abseil's mutex, which the sanitizer cannot see. So all that
// one thread prepares for a call would seem to race with the thread that gets
// the call's result. The functions here stand in for gRPC's of the same names.
// Each adds only an order that gRPC promises, so a race in our code still
// shows.
//
// They also turn the sanitizer off inside gRPC's core. It would watch what the
// core does through memcpy, Abseil and the standard library, without seeing the
// locks around it.

#include <dlfcn.h>
#include <grpc/grpc.h>
#include <grpc/grpc_security.h>
#include <sanitizer/tsan_interface.h>

#include <atomic>
#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>

#include "absl/base/dynamic_annotations.h"
#include "absl/base/thread_annotations.h"
#include "tests/tsan/planted_race.h"

// The library's own definition of a function that is replaced here. It runs
// unwatched.
#define LIBRARY_OWN(function, symbol)                                       \
  [](auto... arguments) {                                                   \
    static void* const kAddress = dlsym(RTLD_NEXT, symbol);                 \
    const Watching watching(false);                                         \
    return reinterpret_cast<decltype(&(function))>(kAddress)(arguments...); \
  }
#define GRPC_OWN(function) LIBRARY_OWN(function, #function)

namespace {

// Whether the sanitizer watches this thread's reads and writes, for a scope.
class Watching {
 public:
  explicit Watching(bool is_watched) : was_watched_(Set(is_watched)) {}
  ~Watching() { Set(was_watched_); }

 private:
  // Returns the setting that it replaces.
  static bool Set(bool is_watched) ABSL_NO_THREAD_SAFETY_ANALYSIS {
    thread_local bool setting = true;
    if (setting && !is_watched) ABSL_ANNOTATE_IGNORE_READS_AND_WRITES_BEGIN();
    if (!setting && is_watched) ABSL_ANNOTATE_IGNORE_READS_AND_WRITES_END();
    return std::exchange(setting, is_watched);
  }

  const bool was_watched_;
};

grpc_event AfterItsStart(grpc_event event) {
  if (event.type == GRPC_OP_COMPLETE) __tsan_acquire(event.tag);
  return event;
}

// Only its address is used.
char server_starts;

// Every server has the same function here: the one of gRPC's C++ layer.
std::atomic<decltype(grpc_auth_metadata_processor::process)> authorize;

template <typename... Arguments>
void AuthorizeAfterServerStart(Arguments... arguments) {
  __tsan_acquire(&server_starts);
  const Watching watching(true);  // This leads back into our code.
  authorize.load(std::memory_order_relaxed)(arguments...);
}

}  // namespace

// An operation is started before a completion queue gives its tag back.

grpc_call_error grpc_call_start_batch(grpc_call* call, const grpc_op* ops,
                                      size_t nops, void* tag, void* reserved) {
  jobtracker::RaceIfAsked();
  __tsan_release(tag);
  return GRPC_OWN(grpc_call_start_batch)(call, ops, nops, tag, reserved);
}

grpc_call_error grpc_server_request_registered_call(
    grpc_server* server, void* registered_method, grpc_call** call,
    gpr_timespec* deadline, grpc_metadata_array* request_metadata,
    grpc_byte_buffer** optional_payload,
    grpc_completion_queue* cq_bound_to_call,
    grpc_completion_queue* cq_for_notification, void* tag_new) {
  __tsan_release(tag_new);
  return GRPC_OWN(grpc_server_request_registered_call)(
      server, registered_method, call, deadline, request_metadata,
      optional_payload, cq_bound_to_call, cq_for_notification, tag_new);
}

grpc_event grpc_completion_queue_next(grpc_completion_queue* cq,
                                      gpr_timespec deadline, void* reserved) {
  return AfterItsStart(
      GRPC_OWN(grpc_completion_queue_next)(cq, deadline, reserved));
}

grpc_event grpc_completion_queue_pluck(grpc_completion_queue* cq, void* tag,
                                       gpr_timespec deadline, void* reserved) {
  return AfterItsStart(
      GRPC_OWN(grpc_completion_queue_pluck)(cq, tag, deadline, reserved));
}

// A server is started before any thread authorizes a call to it.

void grpc_server_start(grpc_server* server) {
  __tsan_release(&server_starts);
  GRPC_OWN(grpc_server_start)(server);
}

void grpc_server_credentials_set_auth_metadata_processor(
    grpc_server_credentials* creds, grpc_auth_metadata_processor processor) {
  authorize = processor.process;
  processor.process = AuthorizeAfterServerStart;
  GRPC_OWN(grpc_server_credentials_set_auth_metadata_processor)
  (creds, processor);
}

// gRPC's timer and executor threads run none of our code. Those of its C++
// layer, whose names start with "grpcpp", run our services.

// The constructor of grpc_core::Thread, which no installed header declares.
#define THREAD_CONSTRUCTOR \
  "_ZN9grpc_core6ThreadC1EPKcPFvPvES3_PbRKNS0_7OptionsE"

void ConstructThread(void* thread, const char* name, void (*body)(void*),
                     void* argument, bool* success,
                     const void* options) asm(THREAD_CONSTRUCTOR);

void ConstructThread(void* thread, const char* name, void (*body)(void*),
                     void* argument, bool* success, const void* options) {
  static const auto kOwn = reinterpret_cast<decltype(&ConstructThread)>(
      dlsym(RTLD_NEXT, THREAD_CONSTRUCTOR));
  struct Start {
    void (*body)(void*);
    void* argument;
    bool is_watched;
  };
  const auto run = [](void* pointer) {
    const std::unique_ptr<Start> start(static_cast<Start*>(pointer));
    const Watching watching(start->is_watched);
    start->body(start->argument);
  };
  const bool is_watched = std::string_view(name).starts_with("grpcpp");
  kOwn(thread, name, run, new Start{body, argument, is_watched}, success,
       options);
}

// Any other call into the core, such as to cancel a call or to close a channel,
// does most of its work in grpc_core::ExecCtx::Flush.
#define FLUSH "_ZN9grpc_core7ExecCtx5FlushEv"

bool FlushUnwatched(void* context) asm(FLUSH);

bool FlushUnwatched(void* context) {
  return LIBRARY_OWN(FlushUnwatched, FLUSH)(context);
}

// Calls share their channel, and copies of a Status share their message. The
// last holder frees it, after a count that the sanitizer cannot see. No entry
// in suppressions.txt can match, because these functions leave no frame on the
// stack.
#define CONTEXT_DESTRUCTOR "_ZN4grpc13ClientContextD1Ev"
#define STATUS_UNREF "_ZN4absl7debian36Status15UnrefNonInlinedEm"

void DestroyContextUnwatched(void* context) asm(CONTEXT_DESTRUCTOR);
void UnrefStatusUnwatched(uintptr_t status) asm(STATUS_UNREF);

void DestroyContextUnwatched(void* context) {
  LIBRARY_OWN(DestroyContextUnwatched, CONTEXT_DESTRUCTOR)(context);
}

void UnrefStatusUnwatched(uintptr_t status) {
  LIBRARY_OWN(UnrefStatusUnwatched, STATUS_UNREF)(status);
}
