// The way from what the cost model has learned to records, and back.

#ifndef SERVER_STORE_COST_RECORDS_H_
#define SERVER_STORE_COST_RECORDS_H_

#include "absl/status/statusor.h"
#include "scheduler/costs/experience.h"
#include "scheduler/costs/learned_costs.h"
#include "server/store/records.pb.h"
#include "server/store/store.h"

namespace jobtracker::records {

ProgramRecord EncodeProgram(const Program& program);
// kDataLoss if it has a figure that the model cannot have made.
absl::StatusOr<Program> DecodeProgram(const Row& row);

JobRecord::Costs EncodeCosts(const LearnedCosts& costs);
LearnedCosts DecodeCosts(const JobRecord::Costs& stored);

}  // namespace jobtracker::records

#endif  // SERVER_STORE_COST_RECORDS_H_
