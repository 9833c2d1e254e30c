add_library(worker
  attempt_pool.cc command_runner.cc environment.cc job_cache.cc keeper.cc
  line_reader.cc output_committer.cc process.cc reporter.cc running_attempt.cc
  session.cc split_input.cc task_logs.cc task_user.cc work_directory.cc
  worker.cc)
target_link_libraries(worker PUBLIC client PRIVATE absl::random_random)
