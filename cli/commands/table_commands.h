// `jobtracker table ...`

#ifndef CLI_COMMANDS_TABLE_COMMANDS_H_
#define CLI_COMMANDS_TABLE_COMMANDS_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "catalog/metastore.h"
#include "catalog/schema.h"
#include "storage/file_systems.h"

namespace jobtracker::cli {

struct TableFlags {
  MetastoreAccess metastore;
  std::string table;
  bool json = false;
  std::string filter;  // For `partitions` and `read`.
  // Each of the rest is for the commands that have its flag.
  ColumnNames columns;
  std::vector<std::string> partition;
  bool delete_data = false;
  std::vector<std::string> definitions;
};

struct LayoutFlags {
  std::string columns;
  std::vector<std::string> serde_properties;
  v1::TableFormat format = v1::TABLE_FORMAT_TEXT;
};

struct CreateTableFlags : TableFlags {
  LayoutFlags layout;
  std::string partition_keys;
  std::vector<std::string> table_properties;
  std::string location;
};

struct OpenTable {
  std::unique_ptr<Metastore> metastore;
  hive::Table table;
};

// Connects to the metastore, and looks the table up.
absl::StatusOr<OpenTable> FindTable(const TableFlags& flags);
absl::StatusOr<std::unique_ptr<FileSystems>> FileSystemsFrom(
    const TableFlags& flags);

absl::Status CreateTable(const CreateTableFlags& flags);
absl::Status DescribeTable(const TableFlags& flags);
absl::Status ListPartitions(const TableFlags& flags);
absl::Status DropTable(const TableFlags& flags);
absl::Status ReadTable(const TableFlags& flags);
absl::Status WriteTable(const TableFlags& flags);
absl::Status DecodeTable(const LayoutFlags& flags);

}  // namespace jobtracker::cli

#endif  // CLI_COMMANDS_TABLE_COMMANDS_H_
