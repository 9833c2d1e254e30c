#include "worker/cache/cached_spec.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "client/hadoop_conf.h"

namespace jobtracker {

CachedSpec::CachedSpec(std::string job_file, std::string spool_directory,
                       std::unique_ptr<NodeFileSystems> nodes)
    : job_file_(std::move(job_file)),
      file_systems_([this] { return LoadHdfsSettings(spec_.loaded()); },
                    std::move(spool_directory), std::move(nodes)) {}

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
  return spec;
}

absl::StatusOr<HdfsSettings> LoadHdfsSettings(const v1::JobSpec& spec) {
  ASSIGN_OR_RETURN(HdfsSettings settings, ReadHadoopConf({}));
  for (const auto& [key, value] : spec.hdfs_settings()) {
    settings[key] = value;
  }
  return settings;
}

}  // namespace jobtracker
