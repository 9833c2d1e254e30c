// `jobtracker files ...`

#ifndef CLI_COMMANDS_FILES_COMMANDS_H_
#define CLI_COMMANDS_FILES_COMMANDS_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "catalog/schema.h"
#include "cli/commands/remote.h"

namespace jobtracker::cli {

struct FilesFlags : RemoteFlags {
  std::vector<std::string> paths;
  std::vector<std::string> definitions;  // KEY=VALUE
  bool recursive = false;
  bool skip_missing_hosts = false;
  // For `cat`.
  bool rows = false;
  ColumnNames columns;
};

absl::Status ListFiles(const FilesFlags& flags);
absl::Status CatFiles(const FilesFlags& flags);
absl::Status ShowSchemas(const FilesFlags& flags);

}  // namespace jobtracker::cli

#endif  // CLI_COMMANDS_FILES_COMMANDS_H_
