// Dates and timestamps as docs/tables.md spells them. A year past 9999 gets a
// fifth digit, and one before 0 a sign. Both return false for a year that is
// beyond some 30,000 either way.

#ifndef COLUMNAR_READ_TIME_TEXT_H_
#define COLUMNAR_READ_TIME_TEXT_H_

#include <cstdint>
#include <string>

#include "columnar/read/file_reader.h"

namespace jobtracker::columnar {

// Both count from 1970. `nanoseconds` may be negative.
bool AppendDate(int64_t days, const Annotation& annotation, std::string& text);
bool AppendTimestamp(int64_t seconds, int64_t nanoseconds,
                     const Annotation& annotation, std::string& text);

}  // namespace jobtracker::columnar

#endif  // COLUMNAR_READ_TIME_TEXT_H_
