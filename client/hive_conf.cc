#include "client/hive_conf.h"

#include <cstdlib>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/status.h"
#include "client/hadoop_conf.h"

namespace jobtracker {
namespace {

// Since Hive 3 each key has a second name, which goes first.
absl::StatusOr<std::string> GetHiveKey(const JobConf& conf, const char* key,
                                       const char* newer_key) {
  ASSIGN_OR_RETURN(std::string value, conf.Get(newer_key));
  if (value.empty()) {
    ASSIGN_OR_RETURN(value, conf.Get(key));
  }
  return std::string(absl::StripAsciiWhitespace(value));
}

}  // namespace

absl::StatusOr<MetastoreAccess> ReadHiveConf(MetastoreAccess given) {
  // The job's client has read its own, and the worker's must not count.
  if (given.job_token) return given;
  given.user = HadoopUser();
  if (!given.address.empty() && !given.principal.empty()) return given;
  ASSIGN_OR_RETURN(const JobConf conf,
                   ReadSiteFiles("HIVE_CONF_DIR", {"hive-site.xml"}));
  if (given.address.empty()) {
    ASSIGN_OR_RETURN(given.address, GetHiveKey(conf, "hive.metastore.uris",
                                               "metastore.thrift.uris"));
  }
  ASSIGN_OR_RETURN(const std::string uses_sasl,
                   GetHiveKey(conf, "hive.metastore.sasl.enabled",
                              "metastore.sasl.enabled"));
  if (!given.principal.empty() || !absl::EqualsIgnoreCase(uses_sasl, "true")) {
    return given;
  }
  ASSIGN_OR_RETURN(given.principal,
                   GetHiveKey(conf, "hive.metastore.kerberos.principal",
                              "metastore.kerberos.principal"));
  if (!given.principal.empty()) return given;
  return Invalid(
      "hive-site.xml asks for SASL, but has no "
      "hive.metastore.kerberos.principal; give --metastore-principal");
}

absl::StatusOr<std::unique_ptr<Metastore>> OpenMetastore(
    const MetastoreAccess& given) {
  ASSIGN_OR_RETURN(const MetastoreAccess access, ReadHiveConf(given));
  return Metastore::Open(access);
}

}  // namespace jobtracker
