add_library(scheduler
  cluster/blame.cc cluster/cluster.cc placement/delay_policy.cc sharing/dispatcher.cc explain.cc placement/greedy_policy.cc
  sim/invariants.cc job/job_in_progress.cc job/map_outputs.cc job/pending_maps.cc
  placement/placement_policy.cc placement/planned_policy.cc sharing/preemption.cc sharing/queues.cc
  sharing/reduce_dispatcher.cc placement/rematch.cc cluster/reports.cc placement/round.cc scheduler.cc
  job/shared_output.cc sharing/speculation.cc sharing/step_dispatcher.cc
  job/task_durations.cc cluster/topology.cc cluster/twins.cc placement/wait_estimate.cc
  cluster/worker_registry.cc)
target_link_libraries(scheduler PUBLIC splitmeta)

add_library(sim sim/scenario.cc sim/simulator.cc)
target_link_libraries(sim PUBLIC scheduler)

# As one translation unit, its many small functions are inlined.
set_target_properties(scheduler PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
