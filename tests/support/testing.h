// What all of the unit tests use. They run from the project's root.

#ifndef TESTS_SUPPORT_TESTING_H_
#define TESTS_SUPPORT_TESTING_H_

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "base/files.h"

#define EXPECT_OK(status) EXPECT_EQ(status, absl::OkStatus())
#define ASSERT_OK(status) ASSERT_EQ(status, absl::OkStatus())

namespace jobtracker {

// The value, or an exception that fails the test with the error.
template <typename T>
T Must(absl::StatusOr<T> result) {
  if (!result.ok()) throw std::runtime_error(result.status().ToString());
  return *std::move(result);
}

// The error's message, or "no error".
inline std::string ErrorOf(const absl::Status& status) {
  return status.ok() ? "no error" : std::string(status.message());
}
template <typename T>
std::string ErrorOf(const absl::StatusOr<T>& result) {
  return ErrorOf(result.status());
}

inline std::string Fixture(const std::string& name) {
  return Must(ReadFile("tests/data/" + name));
}

// A new directory, removed with all in it at the end of the test.
class Scratch {
 public:
  Scratch() : root_(::testing::TempDir() + "jobtracker-test-XXXXXX") {
    if (mkdtemp(root_.data()) == nullptr) throw std::runtime_error(root_);
  }
  ~Scratch() { RemoveTree(root_).IgnoreError(); }

  std::string Path(const std::string& name) const { return root_ + "/" + name; }

  // Returns the file's path.
  std::string Write(const std::string& name, absl::string_view content) const {
    const std::filesystem::path path = Path(name);
    std::filesystem::create_directories(path.parent_path());
    EXPECT_OK(ReplaceFile(path, content));
    return path;
  }

 private:
  std::string root_;
};

}  // namespace jobtracker

#endif  // TESTS_SUPPORT_TESTING_H_
