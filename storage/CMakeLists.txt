add_library(storage
  decompressor.cc file_system.cc file_systems.cc glob.cc hdfs/hdfs_settings.cc hdfs/http.cc
  local_file_system.cc hdfs/name_nodes.cc watched_file_system.cc hdfs/webhdfs.cc hdfs/webhdfs_answers.cc)
target_link_libraries(storage
  PUBLIC base
  PRIVATE BZip2::BZip2 CURL::libcurl PkgConfig::ZSTD ZLIB::ZLIB)
