# Linked into jobtracker only when it is built with the thread sanitizer.
add_library(tsan_support OBJECT library_ordering.cc options.cc planted_race.cc)
target_compile_definitions(tsan_support PRIVATE
  TSAN_SUPPRESSIONS="${PROJECT_SOURCE_DIR}/tests/tsan/suppressions.txt"
  TSAN_REPORTS="${PROJECT_BINARY_DIR}/reports")
target_link_libraries(jobtracker PRIVATE tsan_support)
