set(out ${PROJECT_BINARY_DIR}/proto/thrift_gen)
set(generated ${out}/Metastore.cpp ${out}/metastore_types.cpp)
add_custom_command(
  OUTPUT ${generated} ${out}/Metastore.h ${out}/metastore_types.h
  COMMAND ${CMAKE_COMMAND} -E make_directory ${out}
  COMMAND ${THRIFT_COMPILER} --gen cpp:no_skeleton,moveable_types -out ${out}
          ${CMAKE_CURRENT_SOURCE_DIR}/metastore.thrift
  DEPENDS metastore.thrift)
add_library(metastore_thrift ${generated})
set_target_properties(metastore_thrift PROPERTIES UNITY_BUILD OFF)
target_compile_options(metastore_thrift PRIVATE -w)
target_link_libraries(metastore_thrift PUBLIC PkgConfig::THRIFT)

# What the helper for Parquet and ORC shares with jobtracker. It must not link Thrift.
add_library(catalog_types
  columnar/properties.cc schema.cc text/conversion.cc text/scalars.cc text/times.cc)
target_link_libraries(catalog_types PUBLIC base_core proto)

add_library(catalog
  columnar/helper.cc columnar/projection.cc columnar/reader.cc columnar/values.cc columnar/writer.cc
  partitions/partition_directories.cc partitions/partition_filter.cc partitions/partition_name.cc
  text/charset.cc text/row_decoder.cc text/row_encoder.cc text/text_format.cc
  metastore.cc publisher.cc record_members.cc sasl_transport.cc table_format.cc table_writer.cc
  whole_struct.cc)
target_compile_definitions(catalog PRIVATE JOBTRACKER_VERSION="${PROJECT_VERSION}")
target_link_libraries(catalog
  PUBLIC catalog_types metastore_thrift splitmeta storage PRIVATE PkgConfig::SASL)
set_target_properties(catalog PROPERTIES UNITY_BUILD_BATCH_SIZE 9)
