add_executable(jobtracker
  cluster_commands.cc daemon_commands.cc explain_command.cc flags.cc follow.cc
  job_commands.cc logs_command.cc main.cc output.cc signals.cc sim_command.cc
  splits_commands.cc submit_commands.cc)
target_compile_definitions(jobtracker PRIVATE JOBTRACKER_VERSION="${PROJECT_VERSION}")
target_link_libraries(jobtracker PRIVATE client server sim worker CLI11::CLI11 PkgConfig::GRPC)
set_target_properties(jobtracker PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
