add_executable(jobtracker
  cluster_commands.cc credential_commands.cc daemon_commands.cc explain_command.cc follow.cc
  job_commands.cc logs_command.cc main.cc output.cc progress.cc signals.cc sim_command.cc
  splits_commands.cc submit_commands.cc table_commands.cc)
target_link_libraries(jobtracker PRIVATE flags PkgConfig::GRPC)
set_target_properties(jobtracker PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# CLI11 is slow to compile, so these share one translation unit.
add_library(flags flags/cluster_flags.cc flags/command_line.cc flags/job_flags.cc flags/table_flags.cc)
target_compile_definitions(flags PRIVATE JOBTRACKER_VERSION="${PROJECT_VERSION}")
target_link_libraries(flags PUBLIC client server sim worker PRIVATE CLI11::CLI11)
set_target_properties(flags PROPERTIES UNITY_BUILD ON)
