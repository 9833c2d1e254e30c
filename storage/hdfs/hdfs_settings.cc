#include "storage/hdfs/hdfs_settings.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/address.h"
#include "base/status.h"
#include "storage/path.h"

namespace jobtracker {
namespace {

constexpr const char* kDefaultFs = "fs.defaultFS";
constexpr const char* kAuthentication = "hadoop.security.authentication";
constexpr const char* kHttpPolicy = "dfs.http.policy";
constexpr const char* kHaNameNodes = "dfs.ha.namenodes.";
constexpr const char* kRpcAddress = "dfs.namenode.rpc-address";
constexpr const char* kHttpAddress = "dfs.namenode.http-address";
constexpr const char* kHttpsAddress = "dfs.namenode.https-address";

std::string Lookup(const HdfsSettings& settings, const std::string& key) {
  const auto found = settings.find(key);
  return found == settings.end()
             ? ""
             : std::string(absl::StripAsciiWhitespace(found->second));
}

std::string DefaultAuthority(const HdfsSettings& settings) {
  const std::string value = Lookup(settings, kDefaultFs);
  const Path path(value);
  return path.scheme() == "hdfs" ? std::string(path.authority()) : "";
}

std::string HostOf(const std::string& authority) {
  return ParseHostPort(authority).value_or(HostPort{authority}).host;
}

// The keys of a NameNode end in "", ".SERVICE" or ".SERVICE.ID". Returns the
// suffix of each NameNode that serves `authority`: none if the settings are for
// another cluster.
std::vector<std::string> KeySuffixes(const HdfsSettings& settings,
                                     const std::string& authority) {
  std::vector<std::string> suffixes;
  for (const absl::string_view id :
       absl::StrSplit(Lookup(settings, kHaNameNodes + authority), ',',
                      absl::SkipWhitespace())) {
    suffixes.push_back(
        absl::StrCat(".", authority, ".", absl::StripAsciiWhitespace(id)));
  }
  if (!suffixes.empty()) return suffixes;
  for (const char* key : {kHttpAddress, kHttpsAddress, kRpcAddress}) {
    if (settings.contains(absl::StrCat(key, ".", authority))) {
      return {"." + authority};
    }
  }
  for (const auto& [key, value] : settings) {
    if (key.starts_with(kRpcAddress) && Lookup(settings, key) == authority) {
      return {key.substr(std::strlen(kRpcAddress))};
    }
  }
  const std::string default_authority = DefaultAuthority(settings);
  if (default_authority.empty() ||
      HostOf(default_authority) == HostOf(authority)) {
    return {""};
  }
  return {};
}

}  // namespace

bool IsHdfsKey(absl::string_view key) {
  return std::ranges::any_of(
      std::array{kDefaultFs, kAuthentication, kHttpPolicy, kHaNameNodes,
                 kRpcAddress, kHttpAddress, kHttpsAddress, kHdfsUserKey},
      [key](const char* start) { return absl::StartsWith(key, start); });
}

absl::StatusOr<HdfsCluster> FindHdfsCluster(const HdfsSettings& settings,
                                            absl::string_view scheme,
                                            std::string authority) {
  if (absl::EqualsIgnoreCase(Lookup(settings, kAuthentication), "kerberos")) {
    return absl::UnimplementedError(absl::StrCat("this HDFS needs Kerberos (",
                                                 kAuthentication,
                                                 "), which is not supported"));
  }
  if (authority.empty()) authority = DefaultAuthority(settings);
  if (authority.empty()) {
    return Invalid(
        "it names no NameNode, and fs.defaultFS is no hdfs:// address; set "
        "HADOOP_CONF_DIR, or write hdfs://HOST/PATH");
  }
  if (authority.find_first_of("@?# ") != std::string::npos) {
    return Invalid("'", authority, "' is not a NameNode's address");
  }
  HdfsCluster cluster = {.root = absl::StrCat(scheme, "://", authority),
                         .user = Lookup(settings, kHdfsUserKey)};
  if (scheme == "webhdfs") {
    cluster.urls = {"http://" + authority};
    return cluster;
  }

  const bool secure =
      absl::EqualsIgnoreCase(Lookup(settings, kHttpPolicy), "HTTPS_ONLY");
  const int default_port = secure ? 9871 : 9870;
  const auto add = [&](const std::string& host, int port) {
    cluster.urls.push_back(
        absl::StrCat(secure ? "https://" : "http://", host, ":", port));
  };
  for (const std::string& suffix : KeySuffixes(settings, authority)) {
    const std::string key = (secure ? kHttpsAddress : kHttpAddress) + suffix;
    HostPort address = {"0.0.0.0", default_port};
    if (const std::string value = Lookup(settings, key); !value.empty()) {
      ASSIGN_OR_RETURN(address, Annotate(key, ParseHostPort(value)));
    }
    // The settings say where the NameNode listens, which may be a wildcard
    // address.
    const std::string rpc = Lookup(settings, kRpcAddress + suffix);
    if (IsWildcard(address.host) && !rpc.empty()) address.host = HostOf(rpc);
    add(IsWildcard(address.host) ? HostOf(authority) : address.host,
        address.port);
  }
  if (cluster.urls.empty()) add(HostOf(authority), default_port);
  return cluster;
}

}  // namespace jobtracker
