# `proto` holds the messages and `proto_grpc` the services, so that code which
# needs only messages never sees gRPC's headers.
set(out ${CMAKE_CURRENT_BINARY_DIR})
set(names v1/access v1/admin_service v1/capability v1/data_host v1/data_service v1/job
          v1/job_service v1/leader_service v1/plan_service v1/secrets v1/shuffle_service
          v1/table v1/worker_service attempt/attempt columnar/helper columnar/orc jvm/jvm)
foreach(name IN LISTS names)
  list(APPEND protos ${CMAKE_CURRENT_SOURCE_DIR}/jobtracker/${name}.proto)
  list(APPEND messages ${out}/jobtracker/${name}.pb.cc ${out}/jobtracker/${name}.pb.h)
  list(APPEND services ${out}/jobtracker/${name}.grpc.pb.cc ${out}/jobtracker/${name}.grpc.pb.h)
endforeach()

add_custom_command(
  OUTPUT ${messages} ${services}
  COMMAND protobuf::protoc -I ${CMAKE_CURRENT_SOURCE_DIR} --cpp_out=${out} --grpc_out=${out}
          --plugin=protoc-gen-grpc=${GRPC_CPP_PLUGIN} ${protos}
  DEPENDS ${protos})

add_library(proto ${messages})
set_target_properties(proto PROPERTIES UNITY_BUILD OFF)
target_include_directories(proto SYSTEM PUBLIC ${out})
target_link_libraries(proto PUBLIC protobuf::libprotobuf)

add_library(proto_grpc ${services})
target_link_libraries(proto_grpc PUBLIC proto PkgConfig::GRPC)
# One translation unit reads gRPC's headers once instead of once a service.
set_target_properties(proto_grpc PROPERTIES UNITY_BUILD ON)
add_dependencies(proto_grpc proto)
