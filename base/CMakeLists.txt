# The helper for Parquet and ORC links only this part: Arrow has an OpenSSL of its own.
add_library(base_core files.cc huge_pages.cc json.cc processes.cc text.cc units.cc)
target_link_libraries(base_core
  PUBLIC absl::btree absl::cleanup absl::flat_hash_map absl::flat_hash_set
         absl::status absl::statusor absl::str_format absl::strings absl::time
         nlohmann_json::nlohmann_json)

add_library(base address.cc certificates.cc kerberos.cc log.cc secrets.cc)
target_link_libraries(base PUBLIC base_core PRIVATE OpenSSL::Crypto PkgConfig::GSSAPI spdlog::spdlog)
