// What a task's progress, from 0 to 1, means to both its worker and the
// scheduler.

#ifndef SPLITMETA_TASK_PROGRESS_H_
#define SPLITMETA_TASK_PROGRESS_H_

namespace jobtracker {

// A reduce reports this much once it has fetched every map's output.
inline constexpr double kFetchShareOfProgress = 1.0 / 3;

}  // namespace jobtracker

#endif  // SPLITMETA_TASK_PROGRESS_H_
