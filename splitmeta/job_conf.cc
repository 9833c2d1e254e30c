#include "splitmeta/job_conf.h"

#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "base/status.h"
#include "splitmeta/hadoop_keys.h"

namespace jobtracker {
namespace {

constexpr int kMaxSubstitutions = 20;
constexpr size_t kMaxExpandedBytes = 1 << 20;

// The first innermost "${name}" in `text`, or nothing.
absl::string_view FindReference(absl::string_view text) {
  for (size_t open = text.find("${"); open != absl::string_view::npos;
       open = text.find("${", open + 1)) {
    const size_t close = text.find_first_of("}$ ", open + 2);
    if (close == absl::string_view::npos) break;
    if (text[close] == '}' && close > open + 2) {
      return text.substr(open, close + 1 - open);
    }
  }
  return {};
}

}  // namespace

void JobConf::Set(absl::string_view key, Definition definition) {
  Definition& current = definitions_[std::string(
      keys::NewSpelling(absl::StripAsciiWhitespace(key)))];
  if (!current.is_final) current = std::move(definition);
}

absl::Status JobConf::Import(const JobConf& other, absl::string_view key) {
  ASSIGN_OR_RETURN(std::string value, other.Get(key));
  if (!value.empty()) Set(key, {std::move(value), other.Find(key)->origin});
  return absl::OkStatus();
}

std::vector<std::string> JobConf::Keys() const {
  std::vector<std::string> keys;
  keys.reserve(definitions_.size());
  for (const auto& [key, definition] : definitions_) keys.push_back(key);
  return keys;
}

absl::StatusOr<std::string> JobConf::Get(absl::string_view key,
                                         absl::string_view fallback) const {
  const Definition* definition = Find(key);
  if (definition == nullptr) return std::string(fallback);
  std::string value = definition->value;
  for (int i = 0; i <= kMaxSubstitutions; ++i) {
    const absl::string_view reference = FindReference(value);
    if (reference.empty()) return value;
    const Definition* other = Find(reference.substr(2, reference.size() - 3));
    // Hadoop stops at the first unknown key, and at a key that names itself.
    if (other == nullptr || absl::StrContains(other->value, reference)) {
      return value;
    }
    value.replace(reference.data() - value.data(), reference.size(),
                  other->value);
    if (value.size() > kMaxExpandedBytes) {
      return Reject(key, "expands past the limit of 1 MiB");
    }
  }
  return Reject(key,
                absl::StrCat("needs more than the limit of ", kMaxSubstitutions,
                             " ${...} expansions; is there a cycle?"));
}

absl::StatusOr<int64_t> JobConf::GetInt(absl::string_view key, int64_t fallback,
                                        int64_t min, int64_t max) const {
  ASSIGN_OR_RETURN(const std::string text, Get(key));
  const absl::string_view digits = absl::StripAsciiWhitespace(text);
  if (digits.empty()) return fallback;
  int64_t value = 0;
  const bool parsed = absl::StartsWithIgnoreCase(digits, "0x")
                          ? absl::SimpleHexAtoi(digits, &value)
                          : absl::SimpleAtoi(digits, &value);
  if (parsed && value >= min && value <= max) return value;
  return Reject(key, absl::StrCat("must be a whole number from ", min, " to ",
                                  max, ", not '", digits, "'"));
}

absl::StatusOr<bool> JobConf::GetBool(absl::string_view key,
                                      bool fallback) const {
  ASSIGN_OR_RETURN(const std::string text, Get(key));
  const absl::string_view word = absl::StripAsciiWhitespace(text);
  if (word.empty()) return fallback;
  if (absl::EqualsIgnoreCase(word, "true")) return true;
  if (absl::EqualsIgnoreCase(word, "false")) return false;
  return Reject(key, absl::StrCat("must be true or false, not '", word, "'"));
}

absl::Status JobConf::Reject(absl::string_view key,
                             absl::string_view cause) const {
  return Invalid(Find(key)->origin, ": ", key, " ", cause);
}

const JobConf::Definition* JobConf::Find(absl::string_view key) const {
  const auto found = definitions_.find(keys::NewSpelling(key));
  if (found == definitions_.end() || found->second.value.empty()) {
    return nullptr;
  }
  return &found->second;
}

}  // namespace jobtracker
