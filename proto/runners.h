// The values of JobSpec.runner that our own worker knows.

#ifndef PROTO_RUNNERS_H_
#define PROTO_RUNNERS_H_

namespace jobtracker {

inline constexpr const char* kCommandRunner = "command";
inline constexpr const char* kStreamingRunner = "streaming";
inline constexpr const char* kTableRunner = "table";
inline constexpr const char* kRecordsRunner = "records";
inline constexpr const char* kNodeRunner = "node";
inline constexpr const char* kColumnarRunner = "columnar";
inline constexpr const char* kHadoopRunner = "hadoop";

}  // namespace jobtracker

#endif  // PROTO_RUNNERS_H_
