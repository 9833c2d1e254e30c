#ifndef TESTS_SIMULATION_FAULTS_MODEL_METASTORE_H_
#define TESTS_SIMULATION_FAULTS_MODEL_METASTORE_H_

#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "base/status.h"
#include "catalog/metastore.h"
#include "tests/simulation/faults/world.h"

namespace jobtracker::faults {

// What the metastore holds of a table. If it has a partition key, that is "p".
struct ModelTable {
  hive::Table table;
  std::map<std::string, hive::Partition> partitions;  // By name.
};

// One attempt's connection to a metastore that has one table.
class ModelMetastore final : public Metastore {
 public:
  // `before_call` can hold a call up, or fail it.
  ModelMetastore(World& world, ModelTable& held,
                 std::function<absl::Status()> before_call)
      : world_(world), held_(held), before_call_(std::move(before_call)) {}

  absl::StatusOr<std::string> GetVersion() override { return "4.0.1"; }

  absl::StatusOr<hive::Table> GetTable(const TableName& /*name*/) override {
    RETURN_IF_ERROR(before_call_());
    return held_.table;
  }

  absl::StatusOr<std::vector<hive::Partition>> GetPartitions(
      const hive::Table& /*table*/,
      std::span<const std::string> names) override {
    RETURN_IF_ERROR(before_call_());
    std::vector<hive::Partition> found;
    for (const std::string& name : names) {
      if (held_.partitions.contains(name)) {
        found.push_back(held_.partitions.at(name));
      }
    }
    return found;
  }

  absl::Status AddPartitions(
      const std::vector<hive::Partition>& partitions) override {
    RETURN_IF_ERROR(before_call_());
    for (const hive::Partition& partition : partitions) {
      if (held_.partitions.contains(NameOf(partition))) {
        return absl::AlreadyExistsError(NameOf(partition));
      }
    }
    for (const hive::Partition& partition : partitions) {
      held_.partitions[NameOf(partition)] = partition;
    }
    return world_.Unlucky(0.2) ? absl::UnavailableError("the answer is lost")
                               : absl::OkStatus();
  }

  absl::Status RemoveParameters(const hive::Table& /*table*/,
                                const std::vector<std::string>& values,
                                std::span<const char* const> keys) override {
    RETURN_IF_ERROR(before_call_());
    auto& parameters = values.empty()
                           ? held_.table.parameters
                           : held_.partitions.at("p=" + values[0]).parameters;
    for (const char* key : keys) parameters.erase(key);
    return absl::OkStatus();
  }

  // A write to a table whose key is a string makes none of these calls.
  absl::StatusOr<std::vector<std::string>> ListPartitions(
      const hive::Table& table) override {
    return absl::UnimplementedError(table.name);
  }
  absl::Status CreateTable(const hive::Table& table) override {
    return absl::UnimplementedError(table.name);
  }
  absl::Status DropTable(const hive::Table& table) override {
    return absl::UnimplementedError(table.name);
  }
  absl::Status DropPartition(const hive::Partition& partition) override {
    return absl::UnimplementedError(partition.table);
  }

 private:
  static std::string NameOf(const hive::Partition& partition) {
    return "p=" + partition.values.front();
  }

  World& world_;
  ModelTable& held_;
  const std::function<absl::Status()> before_call_;
};

}  // namespace jobtracker::faults

#endif  // TESTS_SIMULATION_FAULTS_MODEL_METASTORE_H_
