file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
add_library(worker ${sources})
target_link_libraries(worker PUBLIC client PRIVATE proto_grpc Boost::headers PkgConfig::ISAL)
