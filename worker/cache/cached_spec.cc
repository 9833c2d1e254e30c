#include "worker/cache/cached_spec.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "client/hadoop_conf.h"
#include "splitmeta/hadoop_keys.h"

namespace jobtracker {
namespace {

void ActAsOwner(v1::JobSpec& spec) {
  (*spec.mutable_hdfs_settings())[kHdfsUserKey] = spec.user();
  // For a Java job, this overrides its job.xml.
  auto& properties = *spec.mutable_properties();
  properties.erase(std::string(keys::OldSpelling(keys::kUser)));
  properties[std::string(keys::kUser)] = spec.user();
  if (spec.command().has_output_table()) {
    spec.mutable_command()->mutable_output_table()->set_user(spec.user());
  }
  if (spec.deferred_input().has_table()) {
    spec.mutable_deferred_input()->mutable_table()->set_user(spec.user());
  }
}

}  // namespace

CachedSpec::CachedSpec(const v1::Launch& launch, bool acts_as_owner,
                       std::string spool_directory,
                       std::unique_ptr<NodeFileSystems> nodes)
    : job_file_(launch.job_file()),
      acts_as_owner_(acts_as_owner),
      file_systems_([this] { return LoadHdfsSettings(spec_.loaded()); },
                    std::move(spool_directory), std::move(nodes),
                    TokensByIssuer(launch.secrets())) {}

absl::StatusOr<const v1::JobSpec*> CachedSpec::Get(JobFileSource& source) {
  return spec_.Get(source, [&] { return Fetch(source); });
}

absl::StatusOr<v1::JobSpec> CachedSpec::Fetch(JobFileSource& source) const {
  std::string bytes;
  RETURN_IF_ERROR(source.ReadAll(job_file_, [&bytes](absl::string_view piece) {
    absl::StrAppend(&bytes, piece);
    return absl::OkStatus();
  }));
  v1::JobSpec spec;
  if (!spec.ParseFromString(bytes)) return Invalid(job_file_, " is damaged");
  if (acts_as_owner_) ActAsOwner(spec);
  return spec;
}

HdfsTokens TokensByIssuer(const v1::JobSecrets& secrets) {
  HdfsTokens tokens;
  for (const v1::Token& token : secrets.tokens())
    tokens[token.issuer()] = token.text();
  return tokens;
}

absl::StatusOr<HdfsSettings> LoadHdfsSettings(const v1::JobSpec& spec) {
  ASSIGN_OR_RETURN(HdfsSettings settings, ReadHadoopConf({}));
  for (const auto& [key, value] : spec.hdfs_settings()) {
    settings[key] = value;
  }
  return settings;
}

}  // namespace jobtracker
