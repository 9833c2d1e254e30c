#include "catalog/partitions/partition_filter.h"

#include <algorithm>
#include <compare>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "base/status.h"
#include "catalog/partitions/partition_name.h"
#include "catalog/text/scalars.h"

namespace jobtracker {
namespace {

constexpr int kMaxFilterDepth = 64;

struct Token {
  std::string text;
  bool is_quoted = false;
};

absl::StatusOr<std::vector<Token>> Tokenize(absl::string_view text) {
  std::vector<Token> tokens;
  while (!(text = absl::StripLeadingAsciiWhitespace(text)).empty()) {
    const bool is_quoted = absl::StrContains("\"'`", text[0]);
    size_t end = std::max<size_t>(1, text.find_first_of(" \t\r\n\"'`(),<>=!"));
    if (absl::StrContains("<>=!", text[0])) {
      end = std::max<size_t>(1, text.find_first_not_of("<>=!"));
    }
    if (is_quoted) {
      end = text.find(text[0], 1);
      if (end++ == absl::string_view::npos) {
        return Invalid("the quote at ", text, " is not closed");
      }
    }
    tokens.push_back(
        {std::string(is_quoted ? text.substr(1, end - 2) : text.substr(0, end)),
         is_quoted && text[0] != '`'});
    text = absl::ClippedSubstr(text, end);
  }
  return tokens;
}

// Both values are normalized, so numbers have the same number of decimal
// places.
std::strong_ordering CompareValues(const HiveType& type, const std::string& a,
                                   const std::string& b) {
  using enum HiveType::Kind;
  if (type.kind == kFloat || type.kind == kDouble) {
    return std::strong_order(std::strtod(a.c_str(), nullptr),
                             std::strtod(b.c_str(), nullptr));
  }
  if (type.kind == kBoolean || type.kind > kDecimal) return a <=> b;
  const bool negative = a.starts_with('-');
  if (negative != b.starts_with('-')) {
    return negative ? std::strong_ordering::less
                    : std::strong_ordering::greater;
  }
  const std::strong_ordering by_size =
      a.size() != b.size() ? a.size() <=> b.size() : a <=> b;
  return negative ? 0 <=> by_size : by_size;
}

void SkipCharacter(absl::string_view& text) {
  do text.remove_prefix(1);
  while (!text.empty() && (text[0] & 0xC0) == 0x80);
}

// Backtracks: after a mismatch, the last .* matches one more character.
bool IsLike(absl::string_view text, absl::string_view pattern) {
  std::optional<absl::string_view> after_star;
  absl::string_view untaken;
  while (!text.empty() || !pattern.empty()) {
    if (absl::ConsumePrefix(&pattern, ".*")) {
      after_star = pattern;
      untaken = text;
    } else if (!text.empty() && absl::ConsumePrefix(&pattern, ".")) {
      SkipCharacter(text);
    } else if (!text.empty() &&
               absl::ConsumePrefix(&pattern, text.substr(0, 1))) {
      text.remove_prefix(1);
    } else if (after_star && !untaken.empty()) {
      SkipCharacter(untaken);
      text = untaken;
      pattern = *after_star;
    } else {
      return false;
    }
  }
  return true;
}

PartitionFilter Combine(std::vector<PartitionFilter> parts, bool needs_all) {
  return [parts = std::move(parts),
          needs_all](std::span<const std::string> values) {
    const auto holds = [values](const PartitionFilter& part) {
      return part(values);
    };
    return needs_all ? std::ranges::all_of(parts, holds)
                     : std::ranges::any_of(parts, holds);
  };
}

class FilterParser {
 public:
  FilterParser(std::vector<Token> tokens, std::span<const Field> keys)
      : tokens_(std::move(tokens)), keys_(keys) {}

  absl::StatusOr<PartitionFilter> Whole() {
    if (tokens_.empty()) return Combine({}, true);
    ASSIGN_OR_RETURN(PartitionFilter filter, Alternatives(0));
    if (next_ < tokens_.size()) return Expected("and, or, or the end");
    return filter;
  }

 private:
  absl::StatusOr<PartitionFilter> Alternatives(int depth) {
    std::vector<PartitionFilter> any;
    do {
      std::vector<PartitionFilter> all;
      do {
        ASSIGN_OR_RETURN(all.emplace_back(), Term(depth));
      } while (Take("and"));
      any.push_back(Combine(std::move(all), true));
    } while (Take("or"));
    return Combine(std::move(any), false);
  }

  absl::StatusOr<PartitionFilter> Term(int depth) {
    if (Take("(")) {
      if (depth == kMaxFilterDepth) {
        return Invalid("it is nested past the limit of ", kMaxFilterDepth);
      }
      ASSIGN_OR_RETURN(PartitionFilter inner, Alternatives(depth + 1));
      if (!Take(")")) return Expected(")");
      return inner;
    }
    if (IsLiteral()) {
      const Token literal = tokens_[next_++];
      ASSIGN_OR_RETURN(std::string operation, Operation());
      ASSIGN_OR_RETURN(const size_t key, Key());
      return Comparison(
          key, absl::StrReplaceAll(operation, {{"<", ">"}, {">", "<"}}),
          literal.text);
    }
    ASSIGN_OR_RETURN(const size_t key, Key());
    if (Take("is")) return IsNull(key);
    const bool negated = Take("not");
    if (Take("between")) return Between(key, negated);
    if (Take("in")) return In(key, negated);
    if (negated) return Expected("between or in");
    if (Take("like")) return Like(key);
    ASSIGN_OR_RETURN(const std::string operation, Operation());
    return ComparisonWithNext(key, operation);
  }

  absl::StatusOr<PartitionFilter> Between(size_t key, bool negated) {
    ASSIGN_OR_RETURN(PartitionFilter low,
                     ComparisonWithNext(key, negated ? "<" : ">="));
    if (!Take("and")) return Expected("and");
    ASSIGN_OR_RETURN(PartitionFilter high,
                     ComparisonWithNext(key, negated ? ">" : "<="));
    return Combine({std::move(low), std::move(high)}, !negated);
  }

  absl::StatusOr<PartitionFilter> In(size_t key, bool negated) {
    if (!Take("(")) return Expected("(");
    std::vector<PartitionFilter> parts;
    do {
      ASSIGN_OR_RETURN(parts.emplace_back(),
                       ComparisonWithNext(key, negated ? "<>" : "="));
    } while (Take(","));
    if (!Take(")")) return Expected(")");
    return Combine(std::move(parts), negated);
  }

  absl::StatusOr<PartitionFilter> Like(size_t key) {
    if (next_ == tokens_.size() || !tokens_[next_].is_quoted) {
      return Expected("a pattern in quotes");
    }
    const std::string& pattern = tokens_[next_++].text;
    if (absl::StrContains(pattern, '%')) {
      return Invalid(
          "% is no wildcard here: as in HCatalog, write .* for any text, and . "
          "for any one character, a % included");
    }
    return [key, pattern](std::span<const std::string> values) {
      return IsLike(values[key], pattern);
    };
  }

  absl::StatusOr<PartitionFilter> IsNull(size_t key) {
    const bool negated = Take("not");
    if (!Take("null")) return Expected("null");
    return [key, negated](std::span<const std::string> values) {
      return (values[key] == kNullPartition) != negated;
    };
  }

  absl::StatusOr<PartitionFilter> ComparisonWithNext(
      size_t key, const std::string& operation) {
    if (!IsLiteral()) return Expected("a number, or text in quotes");
    return Comparison(key, operation, tokens_[next_++].text);
  }

  // `operation` holds each of <, = and > that makes it true.
  absl::StatusOr<PartitionFilter> Comparison(size_t key,
                                             const std::string& operation,
                                             const std::string& literal) {
    const HiveType& type = keys_[key].type;
    ASSIGN_OR_RETURN(
        const std::string bound,
        Annotate(keys_[key].name, CheckPartitionValue(type, literal)));
    return [key, type, operation, bound](std::span<const std::string> values) {
      const std::optional<std::string> value =
          NormalizeScalar(type, values[key]);
      if (!value) return false;
      const std::strong_ordering order = CompareValues(type, *value, bound);
      return absl::StrContains(operation, order < 0   ? '<'
                                          : order > 0 ? '>'
                                                      : '=');
    };
  }

  absl::StatusOr<size_t> Key() {
    const bool is_word = next_ < tokens_.size() && !tokens_[next_].is_quoted;
    if (const auto key =
            is_word ? FindField(keys_, tokens_[next_].text) : std::nullopt) {
      ++next_;
      return *key;
    }
    return Expected(absl::StrCat(
        "a partition key (",
        absl::StrJoin(
            keys_, ", ",
            [](std::string* out, const Field& key) { *out += key.name; }),
        ")"));
  }

  absl::StatusOr<std::string> Operation() {
    if (Take("!=")) return "<>";
    for (const char* operation : {"=", "<>", "<", "<=", ">", ">="}) {
      if (Take(operation)) return operation;
    }
    return Expected("one of = != < <= > >=");
  }

  // A date needs no quotes.
  bool IsLiteral() const {
    if (next_ == tokens_.size()) return false;
    const Token& token = tokens_[next_];
    const bool is_bare =
        token.text.find_first_not_of("0123456789.-") == std::string::npos ||
        token.text == "true" || token.text == "false";
    return token.is_quoted || (is_bare && !FindField(keys_, token.text));
  }

  bool Take(absl::string_view word) {
    if (next_ == tokens_.size() || tokens_[next_].is_quoted ||
        !absl::EqualsIgnoreCase(tokens_[next_].text, word)) {
      return false;
    }
    ++next_;
    return true;
  }

  absl::Status Expected(absl::string_view what) const {
    return Invalid("expected ", what,
                   next_ == tokens_.size()
                       ? " at the end"
                       : absl::StrCat(", not '", tokens_[next_].text, "'"));
  }

  const std::vector<Token> tokens_;
  const std::span<const Field> keys_;
  size_t next_ = 0;
};

}  // namespace

absl::StatusOr<PartitionFilter> ParsePartitionFilter(
    absl::string_view text, std::span<const Field> keys) {
  ASSIGN_OR_RETURN(std::vector<Token> tokens, Tokenize(text));
  if (keys.empty() && !tokens.empty()) {
    return Invalid("the table has no partitions to choose among");
  }
  return FilterParser(std::move(tokens), keys).Whole();
}

}  // namespace jobtracker
