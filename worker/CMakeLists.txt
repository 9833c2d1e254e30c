file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
add_library(worker ${sources})
target_link_libraries(worker PUBLIC catalog client_node hadoop_conf PRIVATE proto_grpc ZLIB::ZLIB)
