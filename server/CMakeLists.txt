set(out ${PROJECT_BINARY_DIR}/proto)
add_custom_command(
  OUTPUT ${out}/server/store/records.pb.cc ${out}/server/store/records.pb.h
  COMMAND protobuf::protoc -I ${PROJECT_SOURCE_DIR}/proto -I ${PROJECT_SOURCE_DIR}
          --cpp_out=${out} ${CMAKE_CURRENT_SOURCE_DIR}/store/records.proto
  DEPENDS store/records.proto proto)
set_source_files_properties(${out}/server/store/records.pb.cc
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# The tracker's logic, with no gRPC. The fault simulation drives this part.
add_library(tracker
  ${out}/server/store/records.pb.cc
  auth/tickets.cc
  store/job_needs.cc store/job_spec.cc
  convert/cluster_views.cc convert/data_hosts.cc convert/decoded_split.cc convert/job_views.cc
  convert/views.cc convert/worker_messages.cc
  core/calls/log_proxy.cc core/calls/parked_heartbeats.cc core/calls/reduce_calls.cc
  core/launch_finisher.cc core/secrets_table.cc core/session_table.cc core/totals.cc
  core/tracker.cc core/user_quotas.cc core/write_batcher.cc
  store/backends/memory_store.cc store/job_file_cache.cc store/job_files.cc
  store/cost_records.cc store/records.cc store/recovery.cc store/store.cc)
target_link_libraries(tracker PUBLIC proto scheduler absl::any_invocable PRIVATE storage)

# The page's files, as string literals.
set(assets "")
file(GLOB asset_files CONFIGURE_DEPENDS web/assets/*.css web/assets/*.html web/assets/*.js)
foreach(path IN LISTS asset_files)
  get_filename_component(name ${path} NAME)
  file(READ ${path} content)
  string(APPEND assets "{\"${name}\", R\"asset(${content})asset\"},\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
endforeach()
file(CONFIGURE OUTPUT ${out}/server/web/assets.inc CONTENT "@assets@" @ONLY)

add_library(server
  config.cc daemon.cc leadership.cc
  auth/access_file.cc auth/authorizer.cc auth/credentials.cc
  jobs/ended_job_cache.cc jobs/history.cc jobs/job_queries.cc jobs/submission.cc
  jobs/file_receiver.cc jobs/job_lists.cc jobs/plan.cc jobs/retry.cc jobs/uploads.cc
  rpc/acceptor.cc rpc/admin_service.cc rpc/call_limiter.cc rpc/job_service.cc
  rpc/leader_service.cc rpc/listener.cc rpc/plan_service.cc rpc/worker_service.cc
  runtime/store_writer.cc runtime/tracker_loop.cc
  store/backends/postgres_store.cc store/backends/sqlite_database.cc
  store/backends/sqlite_store.cc store/backup.cc
  store/space/job_deletion.cc store/space/job_sizes.cc store/space/leader_store.cc
  store/space/job_index.cc store/space/ledger.cc store/space/store_space.cc
  tokens/known_issuers.cc tokens/token_renewer.cc
  web/assets.cc web/http_connection.cc web/http_server.cc
  web/job_activity.cc web/job_data.cc web/list_data.cc web/metrics.cc web/web_server.cc)
# So that a change to the page compiles little.
set_source_files_properties(web/assets.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_definitions(server PRIVATE JOBTRACKER_VERSION="${PROJECT_VERSION}")
target_link_libraries(server
  PUBLIC catalog proto_text storage tracker absl::synchronization prometheus-cpp::core
  PRIVATE proto_grpc ${GRPC_REFLECTION} OpenSSL::SSL Boost::headers
          PostgreSQL::PostgreSQL SQLite::SQLite3 tomlplusplus::tomlplusplus ZLIB::ZLIB)
