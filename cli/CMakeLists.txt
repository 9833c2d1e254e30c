add_executable(jobtracker
  commands/cluster_commands.cc commands/credential_commands.cc commands/daemon_commands.cc
  commands/explain_command.cc commands/files_commands.cc commands/job_commands.cc
  commands/logs_command.cc commands/partition_commands.cc commands/remote.cc
  commands/reproduce_command.cc
  commands/sim_command.cc commands/splits_commands.cc commands/submit_commands.cc
  commands/list_command.cc commands/table_commands.cc
  terminal/follow.cc terminal/output.cc terminal/progress.cc
  main.cc signals.cc)
target_link_libraries(jobtracker PRIVATE flags OpenSSL::Crypto PkgConfig::GRPC)
set_target_properties(jobtracker PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# CLI11 is slow to compile, so these share one translation unit.
add_library(flags
  flags/cluster_flags.cc flags/command_line.cc flags/dispatch.cc flags/input_flags.cc
  flags/job_flags.cc flags/resource_flags.cc flags/submit_flags.cc flags/table_flags.cc)
target_compile_definitions(flags PRIVATE JOBTRACKER_VERSION="${PROJECT_VERSION}")
target_link_libraries(flags PUBLIC client server sim worker PRIVATE CLI11::CLI11)
set_target_properties(flags PROPERTIES UNITY_BUILD ON)
