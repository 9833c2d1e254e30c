add_library(storage decompressor.cc file_system.cc local_file_system.cc)
target_link_libraries(storage PUBLIC base PRIVATE BZip2::BZip2 PkgConfig::ZSTD ZLIB::ZLIB)
