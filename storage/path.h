// Paths as Hadoop writes them: SCHEME://AUTHORITY/PATH. They are not URIs:
// nothing is percent-encoded, and `?` and `#` are ordinary characters.

#ifndef STORAGE_PATH_H_
#define STORAGE_PATH_H_

#include <string>

#include "absl/strings/string_view.h"

namespace jobtracker {

// The parts of a path. Like a string_view, it refers to the text that it was
// made from, and must not outlive that.
//
//   text                 scheme   authority   path
//   hdfs://nn:8020/a/b   hdfs     nn:8020     /a/b
//   hdfs:///a            hdfs                 /a
//   file:/a              file                 /a
//   logs/a:b                                  logs/a:b
class Path {
 public:
  // Any text is a path. A scheme is letters and digits before "://". Only
  // "file", "hdfs" and "node" may have a single slash: "x:/a" is a relative
  // local path.
  explicit Path(absl::string_view text);

  absl::string_view scheme() const { return scheme_; }
  absl::string_view authority() const { return authority_; }
  absl::string_view path() const { return path_; }

  bool is_local() const { return scheme_.empty() || scheme_ == "file"; }
  // Whether it is on a worker's own disk. The authority is then the host.
  bool is_node() const { return scheme_ == "node"; }
  // Compares the text alone, so two names for one cluster count as different.
  bool IsOnSameFileSystem(const Path& other) const;

  // path(), made absolute, without ".", "..", or repeated or trailing slashes.
  // Only right for a file system that has no symbolic links.
  std::string NormalizedPath() const;

 private:
  absl::string_view scheme_;
  absl::string_view authority_;
  absl::string_view path_;
};

// node://HOST/PATH.
std::string NodePath(absl::string_view host, absl::string_view path);
std::string JoinPath(absl::string_view directory, absl::string_view name);
// `path` must be absolute, and not end with a slash.
std::string ParentOf(const std::string& path);
// What follows the last slash.
std::string BaseName(const std::string& path);

}  // namespace jobtracker

#endif  // STORAGE_PATH_H_
