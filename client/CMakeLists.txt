# A worker links only these two.
add_library(client_connection
  connection/access.cc connection/channel.cc connection/connection.cc connection/credentials.cc
  connection/read_store.cc)
target_link_libraries(client_connection PUBLIC base proto absl::any_invocable PRIVATE proto_grpc)
add_library(hadoop_conf hadoop_conf.cc)
target_link_libraries(hadoop_conf PUBLIC splitmeta storage)

add_library(client
  planning/input_files.cc planning/java_job.cc planning/job_request.cc planning/manifest.cc
  planning/staging.cc planning/tables.cc submit.cc)
target_link_libraries(client PUBLIC catalog client_connection hadoop_conf)
