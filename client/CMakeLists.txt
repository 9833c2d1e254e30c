add_library(client_connection
  connection/access.cc connection/channel.cc connection/connection.cc connection/credentials.cc
  connection/read_store.cc)
target_link_libraries(client_connection PUBLIC base proto absl::any_invocable PRIVATE proto_grpc)
add_library(hadoop_conf hadoop_conf.cc)
target_link_libraries(hadoop_conf PUBLIC splitmeta storage)
add_library(client_node
  node/data_client.cc node/host_search.cc node/node_file_systems.cc node/remote_host.cc
  node/remote_streams.cc)
target_link_libraries(client_node PUBLIC client_connection storage PRIVATE proto_grpc)

add_library(client
  chain.cc hive_conf.cc job_tokens.cc shipping.cc
  planning/deferred_input.cc planning/job_key.cc planning/overwrite_guard.cc
  logs.cc planning/columnar_files.cc planning/command_keys.cc planning/format_check.cc planning/input_files.cc
  planning/input_needs.cc
  planning/input_plan.cc planning/items.cc planning/java_job.cc planning/job_request.cc
  planning/job_splits.cc planning/manifest.cc planning/manifest_files.cc planning/node_job.cc
  planning/racks.cc planning/refused_keys.cc planning/requirements.cc planning/split_alignment.cc
  planning/staging.cc planning/tables.cc submit.cc total_order.cc)
target_link_libraries(client PUBLIC catalog client_node hadoop_conf)

# The list of Hadoop's keys that the adapter has too, as a string literal.
set(list ${PROJECT_SOURCE_DIR}/hadoop/src/main/resources/jobtracker/hadoop/mapred_keys.txt)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${list})
file(READ ${list} keys)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/proto/client/planning/mapred_keys.inc
  CONTENT "R\"keys(@keys@)keys\"\n" @ONLY)
target_sources(client PRIVATE planning/mapred_keys.cc)
