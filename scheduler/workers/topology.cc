#include "scheduler/workers/topology.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace jobtracker {
namespace {

std::string Normalize(absl::string_view name) {
  name = absl::StripAsciiWhitespace(name);
  if (absl::ConsumePrefix(&name, "[")) {
    name = name.substr(0, name.find(']'));
  } else if (std::ranges::count(name, ':') == 1) {  // More are an IPv6 address.
    name = name.substr(0, name.find(':'));
  }
  return absl::AsciiStrToLower(absl::StripSuffix(name, "."));
}

// An address is its own short name.
absl::string_view ShortName(absl::string_view name) {
  const absl::string_view label = name.substr(0, name.find('.'));
  const bool is_address = absl::StrContains(name, ':') ||
                          std::ranges::all_of(label, absl::ascii_isdigit);
  return is_address ? name : label;
}

}  // namespace

Topology::Topology()
    : hosts_(1),
      racks_{"/default-rack"},
      by_name_{{"", kNoHost}},
      rack_by_name_{{"/", kNoRack}, {"/default-rack", kNoRack}} {}

bool Topology::IsHostName(absl::string_view name) {
  return !Normalize(name).empty();
}

HostId Topology::Bind(absl::string_view name) {
  const std::string normal = Normalize(name);
  if (const auto alias = by_alias_.find(normal); alias != by_alias_.end()) {
    return alias->second;
  }
  const auto next = static_cast<HostId>(hosts_.size());
  const HostId host = FindNormalized(normal).value_or(next);
  if (host == next) {
    hosts_.emplace_back();
    by_short_name_[ShortName(normal)].push_back(host);
  }
  if (normal.size() > hosts_[host].name.size()) hosts_[host].name = normal;
  by_name_.emplace(normal, host);
  return host;
}

HostId Topology::Resolve(absl::string_view name) {
  const HostId host = Bind(name);
  hosts_[host].known_from_splits_only = false;
  return host;
}

HostId Topology::ResolveLocation(absl::string_view name) {
  constexpr size_t kMaxNames = 1'000'000;
  const std::optional<HostId> known = Find(name);
  if (known && !hosts_[*known].known_from_splits_only) return *known;
  return by_name_.size() < kMaxNames ? Bind(name) : known.value_or(kNoHost);
}

std::optional<HostId> Topology::Find(absl::string_view name) const {
  const std::string normal = Normalize(name);
  const auto alias = by_alias_.find(normal);
  return alias != by_alias_.end() ? alias->second : FindNormalized(normal);
}

std::optional<HostId> Topology::FindNormalized(const std::string& name) const {
  if (const auto exact = by_name_.find(name); exact != by_name_.end()) {
    return exact->second;
  }
  const absl::string_view short_name = ShortName(name);
  const auto kin = by_short_name_.find(short_name);
  if (kin == by_short_name_.end()) return std::nullopt;
  // One job's splits must not make a worker's name ambiguous for other jobs.
  const auto is_declared = [this](HostId id) {
    return !hosts_[id].known_from_splits_only;
  };
  const std::vector<HostId>& all = kin->second;
  if (all.size() > 1 && std::ranges::count_if(all, is_declared) != 1)
    return std::nullopt;
  const HostId host =
      all.size() == 1 ? all.front() : *std::ranges::find_if(all, is_declared);
  if (name == short_name || hosts_[host].name == short_name) return host;
  return std::nullopt;
}

void Topology::SetWorkerRack(HostId host, absl::string_view rack) {
  const RackId id = ResolveRack(rack);
  if (hosts_[host].worker_rack == id) return;
  hosts_[host].worker_rack = id;
  ++rack_version_;
}

void Topology::Configure(
    const std::map<std::string, std::string>& rack_of_host,
    const std::map<std::string, std::string>& host_of_alias) {
  by_alias_.clear();
  for (const auto& [alias, name] : host_of_alias) {
    const HostId host = Resolve(name);
    by_alias_[Normalize(alias)] = host;
  }
  for (HostEntry& host : hosts_) host.configured_rack = kNoRack;
  for (const auto& [name, rack] : rack_of_host) {
    const HostId host = Resolve(name);
    hosts_[host].configured_rack = ResolveRack(rack);
  }
  ++rack_version_;
}

RackId Topology::ResolveRack(absl::string_view name) {
  const auto [entry, is_new] =
      rack_by_name_.try_emplace(absl::StrCat("/", absl::StripPrefix(name, "/")),
                                static_cast<RackId>(racks_.size()));
  if (is_new) racks_.push_back(entry->first);
  return entry->second;
}

}  // namespace jobtracker
