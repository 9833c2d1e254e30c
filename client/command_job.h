// What a CommandJob's fields mean, for the client and the worker alike.

#ifndef CLIENT_COMMAND_JOB_H_
#define CLIENT_COMMAND_JOB_H_

#include <algorithm>

#include "absl/status/statusor.h"
#include "base/status.h"
#include "jobtracker/v1/job.pb.h"
#include "storage/records/record_scanner.h"

namespace jobtracker {

inline absl::StatusOr<RecordFormat> RecordFormatOf(const v1::CommandJob& job) {
  using Kind = RecordFormat::Kind;
  const v1::Records& records = job.records();
  switch (records.kind()) {
    case v1::Records::KIND_LINES:
      return RecordFormat{.lines = std::max(records.lines(), 1)};
    case v1::Records::KIND_CSV:
      return RecordFormat{Kind::kCsv};
    case v1::Records::KIND_NUL:
      return RecordFormat{Kind::kNul};
    case v1::Records::KIND_DELIMITED:
      if (records.delimiter().empty() ||
          records.delimiter().size() > kMaxDelimiterBytes) {
        return Invalid("a record delimiter must have from 1 to ",
                       kMaxDelimiterBytes, " bytes");
      }
      return RecordFormat{Kind::kDelimited, 1, records.delimiter()};
    default:
      return Invalid("this kind of record is not known");
  }
}

}  // namespace jobtracker

#endif  // CLIENT_COMMAND_JOB_H_
