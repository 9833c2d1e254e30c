// Converts between a job's rows in the store and its entry in the ledger.

#ifndef SERVER_STORE_SPACE_JOB_SIZES_H_
#define SERVER_STORE_SPACE_JOB_SIZES_H_

#include <cstdint>

#include "absl/status/status.h"
#include "server/store/space/ledger.h"
#include "server/store/store.h"

namespace jobtracker {

// Set aside for the records of each task that has yet to finish.
inline constexpr int64_t kBytesReservedPerTask = 128;

// Counts a row that is being written: a new one, or a JobRecord that replaces
// the old.
void CountRow(const Row& row, JobUsage& job);

// The job's SizeRecord.
Row SizeRowOf(const JobUsage& job);

// Fills an empty ledger. A job with no SizeRecord, as in a store of format 1,
// is measured, and gets one.
absl::Status LoadLedger(Store& store, Ledger& ledger);

}  // namespace jobtracker

#endif  // SERVER_STORE_SPACE_JOB_SIZES_H_
