#include "base/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <array>
#include <memory>

#include "base/json.h"
#include "base/text.h"

namespace jobtracker {
namespace {

bool logs_as_json = false;

spdlog::logger& Logger() {
  static spdlog::logger* const kLogger = [] {
    auto* logger = new spdlog::logger(
        "jobtracker", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    logger->set_pattern("%Y-%m-%d %H:%M:%S.%e %l: %v");
    return logger;
  }();
  return *kLogger;
}

spdlog::level::level_enum ToSpdlog(LogLevel level) {
  constexpr std::array kLevels = {spdlog::level::info, spdlog::level::warn,
                                  spdlog::level::err, spdlog::level::off};
  return kLevels[static_cast<size_t>(level)];
}

}  // namespace

void SetLogLevel(LogLevel lowest_shown) {
  Logger().set_level(ToSpdlog(lowest_shown));
}

void LogAsJson() {
  logs_as_json = true;
  Logger().set_pattern(
      R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l","message":%v})",
      spdlog::pattern_time_type::utc);
}

void Log(LogLevel level, absl::string_view message) {
  Logger().log(ToSpdlog(level),
               spdlog::string_view_t(logs_as_json ? ToText(std::string(message))
                                                  : PrintableLine(message)));
}

}  // namespace jobtracker
