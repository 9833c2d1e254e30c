#include "splitmeta/job_xml.h"

#include <pugixml.hpp>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/status.h"
#include "base/text.h"

namespace jobtracker {
namespace {

constexpr int kMaxNesting = 16;
constexpr int kMaxIncludes = 64;

// An element's name without its namespace prefix.
absl::string_view LocalName(pugi::xml_node node) {
  const absl::string_view name = node.name();
  return name.substr(name.find(':') + 1);
}

// A property's field, given as a child element or as an attribute.
std::string Field(pugi::xml_node property, const char* name) {
  std::string text = property.attribute(name).value();
  // Comments and CDATA sections cut the text into pieces.
  for (const pugi::xml_node piece : property.child(name).children()) {
    text += piece.value();
  }
  return text;
}

// Turns offsets into "path:line". They are asked for in rising order, so the
// file is counted through once.
class Source {
 public:
  Source(const std::string& path, absl::string_view text)
      : path_(path), text_(text) {}

  std::string At(ptrdiff_t offset) {
    const size_t end = std::min<size_t>(offset, text_.size());
    if (end > counted_) {
      line_ += LineAt(text_.substr(counted_), end - counted_) - 1;
      counted_ = end;
    }
    return absl::StrCat(path_, ":", line_);
  }

  std::string Beside(absl::string_view href) const {
    if (absl::StartsWith(href, "/") || absl::StrContains(href, ":/")) {
      return std::string(href);
    }
    return absl::StrCat(path_.substr(0, path_.rfind('/') + 1), href);
  }

 private:
  std::string path_;
  absl::string_view text_;
  size_t counted_ = 0;
  int line_ = 1;
};

class JobXmlReader {
 public:
  explicit JobXmlReader(FileLoader load) : load_(load) {}

  absl::Status ReadDocument(const std::string& path, absl::string_view text,
                            int depth) {
    bytes_read_ += text.size();
    if (bytes_read_ > kMaxJobXmlBytes) {
      return Invalid(path, ": with its includes, over the limit of ",
                     FormatSize(kMaxJobXmlBytes));
    }
    Source source(path, text);
    pugi::xml_document document;
    const pugi::xml_parse_result parsed = document.load_buffer(
        text.data(), text.size(),
        pugi::parse_default | pugi::parse_ws_pcdata_single);
    if (!parsed) {
      return Invalid(source.At(parsed.offset),
                     ": not well-formed XML: ", parsed.description());
    }
    const pugi::xml_node root = document.document_element();
    if (depth == 0 && LocalName(root) != "configuration") {
      return Invalid(source.At(root.offset_debug()),
                     ": expected <configuration>, found <", root.name(), ">");
    }
    return ReadChildren(document, source, depth);
  }

  JobConf Finish() && { return std::move(conf_); }

 private:
  absl::Status ReadChildren(pugi::xml_node parent, Source& source, int depth) {
    for (const pugi::xml_node node : parent.children()) {
      if (node.type() != pugi::node_element) continue;
      RETURN_IF_ERROR(ReadElement(node, source, depth + 1));
    }
    return absl::OkStatus();
  }

  absl::Status ReadElement(pugi::xml_node node, Source& source, int depth) {
    const std::string origin = source.At(node.offset_debug());
    if (depth > kMaxNesting) {
      return Invalid(origin, ": nested or included deeper than the limit of ",
                     kMaxNesting);
    }
    const absl::string_view name = LocalName(node);
    if (name == "configuration") return ReadChildren(node, source, depth);
    if (name == "include") return ReadInclude(node, source, depth);
    if (name != "property") {
      return Invalid(origin, ": expected <property>, found <", name, ">");
    }
    const std::string key = Field(node, "name");
    if (absl::StripAsciiWhitespace(key).empty()) {
      return Invalid(origin, ": this <property> has no <name>");
    }
    conf_.Set(
        key,
        {.value = Field(node, "value"),
         .origin = origin,
         .is_final = absl::StripAsciiWhitespace(Field(node, "final")) == "true",
         .is_default = absl::StripAsciiWhitespace(Field(node, "source")) ==
                       "mapred-default.xml"});
    return absl::OkStatus();
  }

  absl::Status ReadInclude(pugi::xml_node node, Source& source, int depth) {
    const std::string origin = source.At(node.offset_debug());
    if (++includes_ > kMaxIncludes) {
      return Invalid(origin, ": over the limit of ", kMaxIncludes, " includes");
    }
    const std::string path = source.Beside(node.attribute("href").value());
    const absl::StatusOr<std::string> text = load_(path);
    if (text.ok()) return ReadDocument(path, *text, depth);
    const pugi::xml_node fallback = node.find_child(
        [](pugi::xml_node child) { return LocalName(child) == "fallback"; });
    if (!fallback.empty()) return ReadChildren(fallback, source, depth);
    return Invalid(origin, ": cannot include ", text.status().message());
  }

  FileLoader load_;
  JobConf conf_;
  size_t bytes_read_ = 0;
  int includes_ = 0;
};

}  // namespace

absl::StatusOr<JobConf> ReadJobXml(const std::string& path, FileLoader load) {
  ASSIGN_OR_RETURN(const std::string text, load(path));
  JobXmlReader reader(load);
  RETURN_IF_ERROR(reader.ReadDocument(path, text, 0));
  return std::move(reader).Finish();
}

}  // namespace jobtracker
