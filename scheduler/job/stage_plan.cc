#include "scheduler/job/stage_plan.h"

#include <utility>

#include "base/huge_pages.h"
#include "scheduler/resources/resource_kind.h"

namespace jobtracker {

std::vector<Stage> PlanStages(const JobId& job, const JobSettings& settings,
                              std::span<const TaskSplitMetaInfo> splits) {
  constexpr int kMaxStepAttempts = 4;
  std::vector<Stage> stages;
  const auto add = [&](StageDefinition definition,
                       std::vector<TaskInProgress> tasks) {
    definition.demand = {NeedOf(settings, definition.kind), settings.runner,
                         settings.labels, settings.needs_enforcement,
                         settings.capabilities};
    if (definition.kind == StageKind::kPlan) {
      definition.demand.capabilities.Add(Capabilities::kPlanning);
    }
    definition.memory = settings.MemoryOf(definition.kind);
    stages.emplace_back(definition, std::move(tasks));
  };
  const auto add_step = [&](StageKind kind, TaskType type, TaskIndex number) {
    add({.kind = kind,
         .first_task = {job, type, number},
         .max_attempts = kMaxStepAttempts},
        {TaskInProgress()});
  };

  if (settings.has_deferred_input) {
    add_step(StageKind::kPlan, TaskType::kJobPlan, 0);
  }
  if (settings.has_output) add_step(StageKind::kSetup, TaskType::kJobSetup, 0);

  std::vector<TaskInProgress> maps;
  ReserveInHugePages(maps, splits.size());
  for (const TaskSplitMetaInfo& split : splits) maps.push_back({split});
  add({.kind = StageKind::kMap,
       .first_task = {job, TaskType::kMap, 0},
       .input = StageInput::kSplits,
       .feeds_shuffle = settings.reduces > 0,
       .is_pinned = settings.pin_maps,
       .max_attempts = settings.max_map_attempts,
       .max_failed_percent = settings.max_failed_maps_percent,
       .max_running = settings.max_running_maps},
      std::move(maps));

  if (settings.reduces > 0) {
    add({.kind = StageKind::kReduce,
         .first_task = {job, TaskType::kReduce, 0},
         .input = StageInput::kShuffle,
         .source = StageKind::kMap,
         .max_attempts = settings.max_reduce_attempts,
         .max_running = settings.max_running_reduces},
        std::vector<TaskInProgress>(settings.reduces));
  }

  if (settings.has_output) {
    add_step(StageKind::kCommit, TaskType::kJobCleanup, 0);
    add_step(StageKind::kAbort, TaskType::kJobCleanup, kAbortTaskNumber);
  }
  return stages;
}

}  // namespace jobtracker
