#ifndef TESTS_FUZZ_TARGETS_H_
#define TESTS_FUZZ_TARGETS_H_

#include <cstdio>
#include <cstdlib>

#include "absl/strings/string_view.h"

namespace jobtracker::fuzz {

// Each takes any bytes. `./dev fuzz` runs them, and tests/fuzz/run.sh names
// their seeds.
void FuzzSplitFiles(absl::string_view bytes);
void FuzzJobXml(absl::string_view bytes);
void FuzzManifest(absl::string_view bytes);
void FuzzConfig(absl::string_view bytes);
void FuzzScenario(absl::string_view bytes);
void FuzzTaskStreams(absl::string_view bytes);
void FuzzCodecs(absl::string_view bytes);
void FuzzRecords(absl::string_view bytes);
void FuzzKeysAndItems(absl::string_view bytes);
void FuzzHdfs(absl::string_view bytes);
void FuzzMapOutput(absl::string_view bytes);
void FuzzTables(absl::string_view bytes);
void FuzzText(absl::string_view bytes);
void FuzzHeartbeats(absl::string_view bytes);

inline void Require(bool holds, absl::string_view otherwise) {
  if (holds) return;
  std::fwrite(otherwise.data(), 1, otherwise.size(), stderr);
  std::abort();
}

}  // namespace jobtracker::fuzz

#endif  // TESTS_FUZZ_TARGETS_H_
