#ifndef CATALOG_COLUMNAR_VALUES_H_
#define CATALOG_COLUMNAR_VALUES_H_

#include "absl/status/status.h"
#include "base/json.h"
#include "catalog/schema.h"
#include "jobtracker/columnar/helper.pb.h"

namespace jobtracker {

// Checks `json` as for a text table, and fills the empty `value` with it. A
// null pointer stands for null.
absl::Status ToValue(const HiveType& type, const Json* json,
                     v1::TableFormat format, columnar::Value& value);

}  // namespace jobtracker

#endif  // CATALOG_COLUMNAR_VALUES_H_
