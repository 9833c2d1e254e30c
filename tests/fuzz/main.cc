// One program for all of the targets. FUZZ_TARGET chooses.

#include <cstdint>
#include <map>
#include <string>

#include "base/log.h"
#include "tests/fuzz/targets.h"

namespace jobtracker::fuzz {
namespace {

auto ChooseTarget() {
  const std::map<std::string, void (*)(absl::string_view)> targets = {
      {"split_files", FuzzSplitFiles},
      {"job_xml", FuzzJobXml},
      {"manifest", FuzzManifest},
      {"config", FuzzConfig},
      {"scenario", FuzzScenario},
      {"task_streams", FuzzTaskStreams},
      {"codecs", FuzzCodecs},
      {"records", FuzzRecords},
      {"keys_and_items", FuzzKeysAndItems},
      {"text", FuzzText},
      {"hdfs", FuzzHdfs},
      {"map_output", FuzzMapOutput},
      {"tables", FuzzTables},
      {"heartbeats", FuzzHeartbeats}};
  const char* name = std::getenv("FUZZ_TARGET");
  Require(name != nullptr && targets.contains(name),
          "FUZZ_TARGET names no target\n");
  SetLogLevel(LogLevel::kNone);
  return targets.at(name);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const auto kTarget = ChooseTarget();
  kTarget({reinterpret_cast<const char*>(data), size});
  return 0;
}

}  // namespace jobtracker::fuzz
