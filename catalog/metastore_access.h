#ifndef CATALOG_METASTORE_ACCESS_H_
#define CATALOG_METASTORE_ACCESS_H_

#include <optional>
#include <string>

#include "jobtracker/v1/table.pb.h"

namespace jobtracker {

// Where a Hive Metastore is, and how to log in to it.
struct MetastoreAccess {
  // For the API's TableOutput, or its DeferredInput.Table.
  template <typename Table>
  static MetastoreAccess Of(const Table& table) {
    return {table.metastore(), table.metastore_principal(), table.user()};
  }

  // thrift://HOST:PORT, or several with commas.
  std::string address;
  // Its Kerberos principal, in which _HOST stands for its host. If empty, there
  // is no login, and the metastore takes `user` on trust.
  std::string principal;
  std::string user;
  // Set for a task, which logs in with this in place of Kerberos.
  std::optional<std::string> job_token;
};

}  // namespace jobtracker

#endif  // CATALOG_METASTORE_ACCESS_H_
