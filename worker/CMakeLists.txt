add_library(worker
  commit/committer.cc commit/directory_committer.cc commit/lease.cc commit/output_directory.cc
  commit/table_committer.cc
  hadoop/hadoop_runner.cc hadoop/jvm_attempt.cc hadoop/jvm.cc hadoop/jvm_pool.cc
  shuffle/fetcher.cc shuffle/map_output_store.cc shuffle/merger.cc shuffle/segment.cc
  shuffle/shuffle_client.cc shuffle/shuffle_server.cc shuffle/sorter.cc
  shuffle/stored_line.cc attempt/attempt_space.cc disk/disk_room.cc disk/disk_watch.cc process/memory_limit.cc
  attempt/attempt_pool.cc command/command_run.cc command/command_runner.cc command/environment.cc cache/job_cache.cc
  process/keeper.cc input/line_reader.cc process/process.cc command/reporter.cc
  attempt/running_attempt.cc session.cc input/split_input.cc input/table_input.cc
  attempt/task_logs.cc process/task_user.cc
  disk/work_directory.cc worker.cc)
target_link_libraries(worker PUBLIC catalog client_connection hadoop_conf PRIVATE proto_grpc ZLIB::ZLIB)
