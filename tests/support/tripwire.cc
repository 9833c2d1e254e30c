// Preloaded into a worker, and so into its JVMs, to bring on a fault at an
// exact point. tests/support/tripwire.py describes it.

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace {

bool Is(const char* variable, const char* value) {
  const char* set = std::getenv(variable);
  return set != nullptr && std::strcmp(set, value) == 0;
}

// Returns whether the call is to fail.
bool Trip(const char* call, const void* data, size_t size) {
  if (!Is("TRIPWIRE_CALL", call)) return false;
  const char* text = std::getenv("TRIPWIRE_TEXT");
  if (memmem(data, size, text, std::strlen(text)) == nullptr) return false;

  const char* mark = std::getenv("TRIPWIRE_MARK");
  const int first = open(mark, O_WRONLY | O_CREAT | O_EXCL, 0644);
  if (first >= 0) {
    dprintf(first, "%d\n", getpid());
    close(first);
    if (Is("TRIPWIRE_ACTION", "stop")) raise(SIGSTOP);
    if (Is("TRIPWIRE_ACTION", "hold")) {
      // An empty file lets it go on.
      for (char byte = 0;; usleep(10'000)) {
        const int file = open(mark, O_RDONLY);
        const bool is_held = read(file, &byte, 1) == 1;
        close(file);
        if (!is_held) break;
      }
    }
  }
  errno = EIO;
  return Is("TRIPWIRE_ACTION", "fail") ||
         (first >= 0 && Is("TRIPWIRE_ACTION", "fail once"));
}

bool Trip(const char* call, const char* path) {
  return Trip(call, path, std::strlen(path));
}

bool TripOnFile(const char* call, int file) {
  char link[32];
  char path[4096];
  std::snprintf(link, sizeof(link), "/proc/self/fd/%d", file);
  const ssize_t size = readlink(link, path, sizeof(path));
  return size > 0 && Trip(call, path, size);
}

template <typename... Arguments>
long CallReal(const char* name, Arguments... arguments) {
  return reinterpret_cast<long (*)(Arguments...)>(dlsym(RTLD_NEXT, name))(
      arguments...);
}

}  // namespace

extern "C" {

int rename(const char* from, const char* to) noexcept {
  return Trip("rename", to) ? -1 : CallReal("rename", from, to);
}

int renameat2(int from_directory, const char* from, int to_directory,
              const char* to, unsigned flags) noexcept {
  return Trip("rename", to) ? -1
                            : CallReal("renameat2", from_directory, from,
                                       to_directory, to, flags);
}

int unlinkat(int directory, const char* path, int flags) noexcept {
  return Trip("unlink", path) ? -1
                              : CallReal("unlinkat", directory, path, flags);
}

int remove(const char* path) noexcept {
  return Trip("unlink", path) ? -1 : CallReal("remove", path);
}

int lstat(const char* path, void* status) noexcept {
  return Trip("stat", path) ? -1 : CallReal("lstat", path, status);
}

int fdatasync(int file) {
  return TripOnFile("sync", file) ? -1 : CallReal("fdatasync", file);
}

int syncfs(int file) noexcept {
  return TripOnFile("sync", file) ? -1 : CallReal("syncfs", file);
}

ssize_t send(int socket, const void* data, size_t size, int flags) {
  return Trip("send", data, size) ? -1
                                  : CallReal("send", socket, data, size, flags);
}

}  // extern "C"
