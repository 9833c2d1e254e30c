# Found by pattern, so that a new policy or resource needs no entry here.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cc)
list(FILTER sources EXCLUDE REGEX "^sim/")
add_library(scheduler ${sources})
target_link_libraries(scheduler PUBLIC splitmeta)
# As one translation unit, its many small functions are inlined.
set_target_properties(scheduler PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
# Otherwise GCC stops inlining part of the way through so large a unit.
target_compile_options(scheduler PRIVATE
  "$<$<CXX_COMPILER_ID:GNU>:--param=inline-unit-growth=300;--param=max-inline-insns-auto=40>")

add_library(sim sim/invariants.cc sim/scenario.cc sim/simulator.cc)
target_link_libraries(sim PUBLIC scheduler)
