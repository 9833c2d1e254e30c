find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

# Tests are many and brief, so they are built quickly rather than well.
add_executable(unit_tests
  base/files_test.cc base/text_test.cc
  catalog/partitions/partitions_test.cc catalog/text/rows_test.cc
  client/connection/channel_test.cc client/planning/input_test.cc
  splitmeta/round_trip_test.cc
  scheduler/costs/cost_model_test.cc
  scheduler/dispatch/launch_ahead_test.cc scheduler/dispatch/runners_test.cc
  scheduler/events/adoption_test.cc scheduler/job/job_in_progress_test.cc
  scheduler/resources/resources_test.cc scheduler/workers/topology_test.cc
  server/auth/tickets_test.cc server/config_test.cc server/jobs/ended_job_cache_test.cc
  server/store/backup_test.cc server/store/job_file_cache_test.cc
  server/store/space/store_space_test.cc server/store/store_test.cc
  simulation/comparison_test.cc
  simulation/fault_test.cc simulation/placement_test.cc simulation/random_test.cc
  simulation/resources_test.cc simulation/story.cc simulation/story_test.cc
  splitmeta/file_format_test.cc splitmeta/job_xml_test.cc splitmeta/key_fields_test.cc
  splitmeta/split_combiner_test.cc splitmeta/split_files_test.cc
  storage/records/record_reader_test.cc
  storage/glob_test.cc storage/hdfs/hdfs_settings_test.cc storage/path_test.cc
  worker/cache/job_cache_test.cc worker/cache/working_directories_test.cc worker/data/served_data_test.cc
  worker/session_test.cc worker/input/split_input_test.cc worker/input/split_record_test.cc
  worker/commit/directory_committer_test.cc worker/commit/lease_test.cc
  worker/command/stderr_parser_test.cc worker/sort/sort_test.cc
  worker/logs/task_logs_test.cc)
target_compile_options(unit_tests PRIVATE -O0)
# The linker keeps the first copy of each template, and the simulations need the optimized one.
set(optimized $<TARGET_FILE:faults> $<TARGET_FILE:scheduler> $<TARGET_FILE:sim>
  $<TARGET_FILE:tracker> $<TARGET_FILE:worker>)
list(JOIN optimized "," optimized)
target_link_options(unit_tests PRIVATE "LINKER:--whole-archive,${optimized},--no-whole-archive")
target_link_libraries(unit_tests PRIVATE
  client faults server worker workloads GTest::gmock GTest::gtest_main rapidcheck)

add_library(workloads simulation/workloads.cc)
target_link_libraries(workloads PUBLIC sim)
add_executable(placement_comparison simulation/placement_main.cc)
target_link_libraries(placement_comparison PRIVATE workloads)

add_library(faults
  simulation/faults/coroutine.cc simulation/faults/model_attempt.cc
  simulation/faults/model_hadoop.cc simulation/faults/model_output.cc
  simulation/faults/model_tracker.cc simulation/faults/model_worker.cc
  simulation/faults/output_checks.cc simulation/faults/simulation.cc)
target_link_libraries(faults PUBLIC sim tracker worker)
add_executable(fault_simulation simulation/faults/main.cc)
target_link_libraries(fault_simulation PRIVATE faults)

if(JOBTRACKER_SANITIZE MATCHES fuzzer)
  add_executable(fuzzer fuzz/heartbeats.cc fuzz/inputs.cc fuzz/main.cc fuzz/parsers.cc fuzz/tables.cc)
  target_link_libraries(fuzzer PRIVATE client server sim worker ZLIB::ZLIB)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()

find_package(benchmark REQUIRED)
add_executable(in_process EXCLUDE_FROM_ALL bench/in_process.cc)
target_link_libraries(in_process PRIVATE tracker benchmark::benchmark)
add_executable(load EXCLUDE_FROM_ALL bench/load.cc)
target_link_libraries(load PRIVATE client proto_grpc)
