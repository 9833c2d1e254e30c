#ifndef COLUMNAR_WRITE_ARRAYS_H_
#define COLUMNAR_WRITE_ARRAYS_H_

#include <memory>
#include <vector>

#include "arrow/result.h"
#include "arrow/type_fwd.h"
#include "catalog/schema.h"
#include "jobtracker/columnar/helper.pb.h"

namespace jobtracker::columnar {

// Timestamps come out in nanoseconds if those reach their years, and otherwise
// in microseconds. If neither unit holds them all, the error is a
// CapacityError.
arrow::Result<std::shared_ptr<arrow::Array>> ToArray(
    const HiveType& type, const std::vector<const Value*>& values,
    v1::TableFormat format);

}  // namespace jobtracker::columnar

#endif  // COLUMNAR_WRITE_ARRAYS_H_
