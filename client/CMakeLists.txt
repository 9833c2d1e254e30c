add_library(client
  connection/access.cc connection/channel.cc connection/connection.cc connection/credentials.cc planning/hadoop_conf.cc
  planning/input_files.cc planning/java_job.cc
  planning/job_request.cc planning/manifest.cc connection/read_store.cc planning/staging.cc submit.cc planning/tables.cc)
target_link_libraries(client
  PUBLIC catalog proto splitmeta storage absl::any_invocable
  PRIVATE proto_grpc)
