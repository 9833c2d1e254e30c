# A glob, so that a new file system needs no line here.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
add_library(storage ${sources})
target_link_libraries(storage
  PUBLIC base splitmeta
  PRIVATE Boost::headers BZip2::BZip2 CURL::libcurl LibLZMA::LibLZMA PkgConfig::LZ4
    PkgConfig::SNAPPY PkgConfig::ZSTD ZLIB::ZLIB)
