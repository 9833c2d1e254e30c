add_library(base address.cc files.cc json.cc log.cc text.cc)
target_link_libraries(base
  PUBLIC absl::btree absl::cleanup absl::flat_hash_map absl::flat_hash_set
         absl::status absl::statusor absl::str_format absl::strings absl::time
         nlohmann_json::nlohmann_json
  PRIVATE spdlog::spdlog)
