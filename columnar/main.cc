// jobtracker-columnar. See proto/jobtracker/columnar/helper.proto.

#include <iostream>
#include <memory>
#include <utility>

#include "columnar/arrow_status.h"
#include "columnar/link.h"
#include "columnar/read/scan.h"
#include "columnar/write/file_writer.h"

namespace jobtracker::columnar {
namespace {

absl::Status Handle(const Request& request, Link& link,
                    std::unique_ptr<FileWriter>& writer) {
  if (request.has_describe()) return Describe(request.describe(), link);
  if (request.has_scan()) return RunScan(request.scan(), link);
  if (request.has_create()) {
    ASSIGN_OR_RETURN(writer, FileWriter::Create(request.create(), link));
    return absl::OkStatus();
  }
  if (writer == nullptr) return Invalid("no file is being written");
  return request.has_close() ? std::exchange(writer, nullptr)->Close()
                             : writer->Append(request.append());
}

[[noreturn]] void Serve() {
  Link link;
  std::unique_ptr<FileWriter> writer;
  while (true) {
    const absl::Status status =
        Catching([&] { return Handle(link.Receive(), link, writer); });
    Reply reply;
    // An empty message would pass for success.
    reply.set_done(status.ok() || !status.message().empty()
                       ? std::string(status.message())
                       : status.ToString());
    link.Send(reply);
  }
}

}  // namespace
}  // namespace jobtracker::columnar

int main(int argc, char** argv) {
  if (argc != 2 || absl::string_view(argv[1]) != JOBTRACKER_VERSION) {
    std::cerr << "only jobtracker " JOBTRACKER_VERSION
                 " can start this program; after an upgrade, restart the "
                 "worker\n";
    return 2;
  }
  jobtracker::columnar::Serve();
}
