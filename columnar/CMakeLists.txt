# jobtracker-columnar, the helper for Parquet and ORC. It is the only program that links Arrow, and
# must not link Debian's Thrift or OpenSSL, of which Arrow has its own.
set(libraries libarrow.so.2700 libparquet.so.2700)
list(TRANSFORM libraries PREPEND ${JOBTRACKER_ARROW}/pyarrow/)
file(GLOB licences ${JOBTRACKER_ARROW}/pyarrow-*.dist-info/licenses/*)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
add_executable(jobtracker-columnar ${sources})
target_include_directories(jobtracker-columnar SYSTEM PRIVATE ${JOBTRACKER_ARROW}/pyarrow/include)
target_compile_definitions(jobtracker-columnar PRIVATE JOBTRACKER_VERSION="${PROJECT_VERSION}")
target_link_libraries(jobtracker-columnar PRIVATE catalog_types ${libraries})
set_target_properties(jobtracker-columnar PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} UNITY_BUILD_BATCH_SIZE 0
  BUILD_RPATH_USE_ORIGIN ON INSTALL_RPATH $ORIGIN)
add_dependencies(jobtracker jobtracker-columnar)

include(GNUInstallDirs)
install(TARGETS jobtracker-columnar DESTINATION libexec/jobtracker)
install(FILES ${libraries} DESTINATION libexec/jobtracker)
install(FILES ${licences} DESTINATION ${CMAKE_INSTALL_DOCDIR}/arrow)
