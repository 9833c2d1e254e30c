// usage: fault_simulation COUNT [FIRST_SEED]
//
// With a COUNT of 1 it prints every step.

#include <atomic>
#include <cstdlib>
#include <thread>
#include <vector>

#include "absl/strings/str_format.h"
#include "base/log.h"
#include "tests/simulation/faults/simulation.h"

int main(int argc, char** argv) {
  namespace faults = jobtracker::faults;
  const uint64_t count = argc > 1 ? std::strtoull(argv[1], nullptr, 10) : 0;
  const uint64_t first = argc > 2 ? std::strtoull(argv[2], nullptr, 10) : 0;
  if (count == 0) {
    absl::FPrintF(stderr, "usage: fault_simulation COUNT [FIRST_SEED]\n");
    return 2;
  }
  jobtracker::SetLogLevel(jobtracker::LogLevel::kNone);

  std::atomic<uint64_t> next = first;
  std::atomic<uint64_t> passed = 0;
  std::atomic<uint64_t> failed = 0;
  const auto run_seeds = [&] {
    for (uint64_t seed = next++; seed < first + count && failed < 10;
         seed = next++) {
      const absl::Status status =
          faults::RunSeed(seed, faults::Sabotage::kNone, count == 1);
      ++(status.ok() ? passed : failed);
      if (status.ok()) continue;
      absl::PrintF("seed %d: %s\n  replay it with: ./dev faults 1 %d\n", seed,
                   status.message(), seed);
    }
  };
  std::vector<std::thread> threads(
      std::max(1U, std::thread::hardware_concurrency()));
  for (std::thread& thread : threads) thread = std::thread(run_seeds);
  for (std::thread& thread : threads) thread.join();
  absl::PrintF("%d passed, %d failed\n", passed.load(), failed.load());
  return failed == 0 ? 0 : 1;
}
