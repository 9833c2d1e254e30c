#ifndef CATALOG_METASTORE_H_
#define CATALOG_METASTORE_H_

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/address.h"
#include "base/time.h"
#include "catalog/metastore_access.h"
#include "storage/token_issuer.h"
#include "thrift_gen/metastore_types.h"

namespace jobtracker {

// How long a call is retried by default. It is short, since a user is waiting.
inline constexpr Duration kMetastoreRetryTimeout = std::chrono::seconds(3);

struct TableName {
  // "DB.TABLE", or "TABLE" in the database "default".
  static absl::StatusOr<TableName> Parse(absl::string_view text);

  std::string database;
  std::string table;
};

// A Hive Metastore, over Thrift. A call that only reads is retried if its
// connection fails; one that changes something never is. After kUnavailable, a
// change may or may not have taken effect. Not thread-safe.
class Metastore {
 public:
  // Wraps every call to the metastore, and must invoke the function that it
  // gets.
  using CallWrapper =
      std::function<absl::Status(absl::FunctionRef<absl::Status()>)>;

  // Does not connect until the first call.
  static absl::StatusOr<std::unique_ptr<Metastore>> Open(
      const MetastoreAccess& access,
      Duration retry_timeout = kMetastoreRetryTimeout,
      CallWrapper wrapper = [](auto call) { return call(); });
  virtual ~Metastore() = default;

  // Such as "4.0.1". Every release before Hive 4 says "3.0".
  virtual absl::StatusOr<std::string> GetVersion() = 0;
  virtual absl::StatusOr<hive::Table> GetTable(const TableName& name) = 0;
  // The partitions' names, sorted.
  virtual absl::StatusOr<std::vector<std::string>> ListPartitions(
      const hive::Table& table) = 0;
  // In any order. Leaves out those that do not exist.
  virtual absl::StatusOr<std::vector<hive::Partition>> GetPartitions(
      const hive::Table& table, std::span<const std::string> names) = 0;

  // Makes the database too, if it is missing.
  virtual absl::Status CreateTable(const hive::Table& table) = 0;
  // Atomic: adds all of them, or none.
  virtual absl::Status AddPartitions(
      const std::vector<hive::Partition>& partitions) = 0;
  // These two leave the files alone.
  virtual absl::Status DropTable(const hive::Table& table) = 0;
  virtual absl::Status DropPartition(const hive::Partition& partition) = 0;
  // Removes parameters from the partition that has `values`, or from the table
  // if there are none. It looks at them afresh, and changes nothing else.
  virtual absl::Status RemoveParameters(const hive::Table& table,
                                        const std::vector<std::string>& values,
                                        std::span<const char* const> keys) = 0;
};

// For a metastore that has a principal. Does not connect until the first call.
absl::StatusOr<std::unique_ptr<TokenIssuer>> OpenMetastoreTokens(
    const MetastoreAccess& access);

// The servers in MetastoreAccess::address.
absl::StatusOr<std::vector<HostPort>> ParseMetastoreAddress(
    const std::string& address);

}  // namespace jobtracker

#endif  // CATALOG_METASTORE_H_
