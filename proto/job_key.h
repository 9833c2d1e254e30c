#ifndef PROTO_JOB_KEY_H_
#define PROTO_JOB_KEY_H_

#include "jobtracker/v1/job_service.pb.h"

namespace jobtracker {

// Asks for the job that an earlier submission of `spec` has made.
inline v1::GetJobByKeyRequest KeyRequestOf(const v1::JobSpec& spec) {
  v1::GetJobByKeyRequest request;
  request.set_key(spec.key());
  request.set_request_digest(spec.request_digest());
  *request.mutable_files() = spec.files();
  return request;
}

}  // namespace jobtracker

#endif  // PROTO_JOB_KEY_H_
