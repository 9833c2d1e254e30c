#ifndef WORKER_DECLARATION_H_
#define WORKER_DECLARATION_H_

#include "jobtracker/v1/worker_service.pb.h"
#include "proto/runners.h"

namespace jobtracker {

// What a worker needs from outside our own binary, for some kinds of job.
struct Equipment {
  bool has_columnar_helper = false;
  bool has_hadoop = false;
};

// Says what our own worker can do: everything that it is equipped for.
inline void Declare(Equipment equipment, v1::WorkerInfo& info) {
  for (const char* runner : {kCommandRunner, kStreamingRunner, kTableRunner,
                             kRecordsRunner, kNodeRunner}) {
    info.add_runners(runner);
  }
  if (equipment.has_columnar_helper) info.add_runners(kColumnarRunner);
  if (equipment.has_hadoop) info.add_runners(kHadoopRunner);
  for (int number = 1; number <= v1::Capability_MAX; ++number) {
    if (number != v1::CAPABILITY_COLUMNAR || equipment.has_columnar_helper) {
      info.add_capabilities(static_cast<v1::Capability>(number));
    }
  }
  info.set_fences_steps(true);
}

}  // namespace jobtracker

#endif  // WORKER_DECLARATION_H_
