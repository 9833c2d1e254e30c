#include "client/planning/job_key.h"

#include <set>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/secrets.h"
#include "client/planning/deferred_input.h"
#include "client/shipping.h"
#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "storage/file_system.h"

namespace jobtracker {
namespace {

// The same wherever the command is run, and however the path is spelt.
std::string Absolute(const std::string& path) {
  return path.empty() || !Path(path).is_local()
             ? path
             : LocalFileSystem().Qualify(path);
}

// Trackers keep the digest from one release to the next, so a flag that is not
// given must add nothing to it.
class RequestDigest {
 public:
  void Add(absl::string_view flag, absl::string_view value) {
    if (!value.empty()) {
      absl::StrAppend(&text_, flag, " ", value.size(), " ", value);
    }
  }

  void Add(absl::string_view flag, const google::protobuf::Message& message) {
    std::string bytes;
    {
      google::protobuf::io::StringOutputStream stream(&bytes);
      google::protobuf::io::CodedOutputStream coded(&stream);
      // Otherwise a map's entries come in any order.
      coded.SetSerializationDeterministic(true);
      message.SerializeToCodedStream(&coded);
    }
    Add(flag, bytes);
  }

  std::string Finish() const { return Sha256(text_); }

 private:
  std::string text_;
};

void AddInputTo(RequestDigest& digest, const JobRequest& request) {
  v1::DeferredInput input = InputFlagsOf(request);
  for (std::string& path : *input.mutable_paths()) path = Absolute(path);
  for (std::string* path : {input.mutable_manifest(), input.mutable_each()}) {
    if (path->empty()) continue;
    *path = request.input.piped_text ? Sha256(*request.input.piped_text)
                                     : Absolute(*path);
  }
  digest.Add("input", input);
  digest.Add("staging-dir", Absolute(request.staging_dir));
  if (const std::optional<NumberRange>& range = request.range) {
    digest.Add("range",
               absl::StrCat(range->first, " ", range->last, " ", range->width));
  }
}

}  // namespace

std::string DigestOf(const JobRequest& request) {
  RequestDigest digest;
  AddInputTo(digest, request);
  digest.Add("command", request.command);
  digest.Add("requirements", request.requirements);
  digest.Add("output", Absolute(request.output));
  digest.Add("overwrite", request.overwrite ? "yes" : "");
  digest.Add("output-table", request.tables.output);
  digest.Add("metastore", request.tables.metastore.address);
  digest.Add("name", request.name);
  digest.Add("queue", request.queue);
  digest.Add("priority", request.priority);
  digest.Add("slots-per-map", absl::StrCat(request.slots_per_map));
  if (request.reducers) digest.Add("reducers", absl::StrCat(*request.reducers));
  if (request.timeout) {
    digest.Add("timeout", absl::StrCat(request.timeout->count()));
  }
  for (const std::string& value : request.tables.partition) {
    digest.Add("partition", value);
  }
  for (const std::string& value : request.definitions) digest.Add("D", value);
  for (const auto& [name, value] : request.environment) {
    digest.Add("env", absl::StrCat(name, "=", value));
  }
  for (const std::string& id :
       std::set(request.after.begin(), request.after.end())) {
    digest.Add("after", id);
  }
  return digest.Finish();
}

absl::StatusOr<v1::JobStatus> FindEarlierSubmission(Connection& tracker,
                                                    const JobRequest& request) {
  v1::GetJobByKeyRequest question;
  question.set_key(request.key);
  question.set_request_digest(DigestOf(request));
  for (const std::string& path : request.files) {
    const auto file = DescribeShippedFile(path, /*with_digest=*/true);
    // A missing file must not pass for a free key.
    if (!file.ok()) return Invalid(file.status().message());
    *question.add_files() = *file;
  }
  return tracker.Call<v1::JobStatus>(question);
}

}  // namespace jobtracker
