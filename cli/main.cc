#include <grpc/support/log.h>

#include <cstdlib>
#include <string_view>

#include "cli/commands.h"
#include "worker/keeper.h"

int main(int argc, char** argv) {
  if (argc > 0 && std::string_view(argv[0]) == jobtracker::kKeeperName) {
    return jobtracker::RunKeeper();
  }
  // gRPC's errors come back to us and are put in plainer words.
  if (std::getenv("GRPC_VERBOSITY") == nullptr) {
    gpr_set_log_function([](gpr_log_func_args*) {});
  }
  return jobtracker::cli::Main(argc, argv);
}
