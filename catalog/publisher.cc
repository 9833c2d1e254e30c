#include "catalog/publisher.h"

#include <algorithm>
#include <array>
#include <thread>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/clock.h"
#include "base/secrets.h"
#include "base/status.h"
#include "catalog/partitions/partition_name.h"
#include "catalog/table_format.h"
#include "catalog/table_writer.h"
#include "google/protobuf/util/message_differencer.h"
#include "splitmeta/split_planner.h"

namespace jobtracker {
namespace {

constexpr absl::string_view kScratchPrefix = "_jobtracker-";
// The first marks the others as exact, and the columns' statistics too.
constexpr std::array kStatisticsParameters = {
    "COLUMN_STATS_ACCURATE", "numRows", "rawDataSize", "numFiles", "totalSize",
    "numFilesErasureCoded"};

bool IsImmutable(const hive::Table& table) {
  const auto found = table.parameters.find("immutable");
  return found != table.parameters.end() &&
         absl::EqualsIgnoreCase(found->second, "true");
}

bool IsSameLayout(const absl::StatusOr<v1::TextLayout>& layout,
                  const v1::TextLayout& other) {
  return layout.ok() &&
         google::protobuf::util::MessageDifferencer::Equals(*layout, other);
}

}  // namespace

std::string ScratchOf(const v1::TableOutput& output) {
  return JoinPath(output.location(),
                  absl::StrCat(kScratchPrefix, output.write_id()));
}

bool MayBeOfUnfinishedWrite(const std::string& file,
                            std::span<const std::string> table_entries) {
  if (!file.starts_with(kRowFilePrefix)) return false;
  return std::ranges::any_of(table_entries, [&](absl::string_view entry) {
    // A job's commit moves the scratch directory into its attempt's fence.
    return absl::StartsWith(entry, ".attempt_") ||
           (absl::ConsumePrefix(&entry, kScratchPrefix) &&
            file.starts_with(absl::StrCat(kRowFilePrefix, entry, "-")));
  });
}

absl::StatusOr<Publisher> Publisher::Open(const v1::TableOutput& output,
                                          FileSystems& file_systems) {
  ASSIGN_OR_RETURN(FileSystem * fs, file_systems.For(output.location()));
  ASSIGN_OR_RETURN(std::unique_ptr<Metastore> metastore,
                   Metastore::Open(MetastoreAccess::Of(output)));
  return Open(output, *fs, std::move(metastore), ScratchOf(output));
}

absl::StatusOr<Publisher> Publisher::Open(const v1::TableOutput& output,
                                          FileSystem& fs,
                                          std::unique_ptr<Metastore> metastore,
                                          std::string scratch) {
  Publisher publisher(output, fs, std::move(scratch));
  publisher.metastore_ = std::move(metastore);
  ASSIGN_OR_RETURN(const TableName name, TableName::Parse(output.table()));
  ASSIGN_OR_RETURN(publisher.keys_, ParseTypes(output.partition_keys()));
  ASSIGN_OR_RETURN(publisher.table_, publisher.metastore_->GetTable(name));
  return publisher;
}

absl::Status Publisher::CheckBeforeWriting() {
  if (!is_static()) return absl::OkStatus();
  return RetryOnConflict([this]() -> absl::Status {
    ASSIGN_OR_RETURN(const Destinations destinations, Locate({StaticName()}));
    const Destination& destination = destinations.begin()->second;
    RETURN_IF_ERROR(Check(StaticName(), destination));
    return CheckCanMoveTo(destination.directory);
  });
}

absl::Status Publisher::Publish() {
  if (!IsSameLayout(WritableLayoutOf(table_, table_.storage),
                    output_.layout()) ||
      fs_.Qualify(table_.storage.location) != output_.location()) {
    return absl::FailedPreconditionError(
        output_.table() + " was altered while it was being written");
  }
  return RetryOnConflict([this] { return TryToPublish(); });
}

absl::Status Publisher::RetryOnConflict(
    absl::FunctionRef<absl::Status()> step) {
  constexpr Duration kRetryTimeout = std::chrono::seconds(10);
  const Time deadline = Now() + kRetryTimeout;
  while (true) {
    absl::Status status = step();
    if (!absl::IsAborted(status) || Now() > deadline) return status;
    std::this_thread::sleep_for(
        std::chrono::milliseconds(100 + RandomNumber() % 200));
  }
}

absl::Status Publisher::TryToPublish() {
  ASSIGN_OR_RETURN(const std::vector<std::string> names, NamesUnder(scratch_));
  ASSIGN_OR_RETURN(const Destinations destinations, Locate(names));
  for (const auto& [name, destination] : destinations)
    RETURN_IF_ERROR(Check(name, destination));

  std::vector<hive::Partition> added;
  for (const auto& [name, destination] : destinations) {
    // First, so that no crash can leave wrong statistics.
    RETURN_IF_ERROR(DropStatistics(destination));
    RETURN_IF_ERROR(fs_.MakeDirectoriesVia(scratch_, destination.directory));
    RETURN_IF_ERROR(MoveFiles(JoinPath(scratch_, name), destination.directory));
    // Again, in case Hive gathered new ones while the files were moving.
    RETURN_IF_ERROR(DropStatistics(destination));
    if (keys_.empty() || destination.registered) continue;
    // An attempt that lost its commit grant can leave an empty directory.
    ASSIGN_OR_RETURN(const std::vector<std::string> files,
                     FilesIn(destination.directory, true));
    if (files.empty() && !is_static()) continue;
    added.push_back(DescribePartition(name, destination.directory));
  }
  // If the scratch directory was removed to fence this attempt, the loop above
  // may have missed files.
  RETURN_IF_ERROR(fs_.Stat(scratch_).status());
  const absl::Status registered =
      added.empty() ? absl::OkStatus() : metastore_->AddPartitions(added);
  // Another write may have registered it just now.
  if (!registered.ok() && !absl::IsUnavailable(registered) && may_append()) {
    return absl::AbortedError(registered.message());
  }
  return registered;
}

absl::StatusOr<bool> Publisher::WasPublished() {
  ASSIGN_OR_RETURN(const std::vector<std::string> names,
                   NamesUnder(output_.location()));
  ASSIGN_OR_RETURN(const Destinations destinations, Locate(names));
  for (const auto& [name, destination] : destinations) {
    if (IsOurs(destination)) return true;
    if (!is_static() || !(keys_.empty() || destination.registered)) continue;
    ASSIGN_OR_RETURN(const std::vector<std::string> files,
                     FilesIn(destination.directory, true));
    return !files.empty();
  }
  return false;
}

absl::StatusOr<bool> Publisher::HasMovedAllFiles() {
  ASSIGN_OR_RETURN(const std::vector<std::string> names, NamesUnder(scratch_));
  for (const std::string& name : names) {
    ASSIGN_OR_RETURN(const std::vector<std::string> files,
                     FilesIn(JoinPath(scratch_, name), true));
    if (!files.empty()) return false;
  }
  return true;
}

absl::Status Publisher::Withdraw() {
  ASSIGN_OR_RETURN(const std::vector<std::string> names, NamesUnder(scratch_));
  ASSIGN_OR_RETURN(const Destinations destinations, Locate(names));
  for (const auto& [name, destination] : destinations) {
    if (IsOurs(destination)) return absl::OkStatus();
  }
  for (const auto& [name, destination] : destinations) {
    ASSIGN_OR_RETURN(const std::vector<std::string> moved,
                     FilesIn(destination.directory, true));
    // This makes no directory, so it is fenced as well.
    RETURN_IF_ERROR(MoveFiles(destination.directory, JoinPath(scratch_, name)));
    // There are any only if Hive gathered them since Publish dropped them.
    if (!moved.empty()) DropStatistics(destination).IgnoreError();
    if (!keys_.empty() && !destination.registered) {
      fs_.RemoveIfEmpty(destination.directory);
    }
  }
  return absl::OkStatus();
}

bool Publisher::may_append() const {
  return is_static() && !IsImmutable(table_);
}

bool Publisher::IsOurs(const Destination& destination) const {
  if (!destination.registered) return false;
  const auto found = destination.registered->parameters.find(kWriteIdParameter);
  return found != destination.registered->parameters.end() &&
         found->second == output_.write_id();
}

std::string Publisher::StaticName() const {
  std::vector<std::string> values;
  for (const Field& key : keys_)
    values.push_back(output_.static_values().at(key.name));
  return PartitionName(keys_, values);
}

absl::StatusOr<std::vector<std::string>> Publisher::NamesUnder(
    const std::string& root) {
  if (is_static()) return std::vector{StaticName()};
  std::vector<std::string> names = {""};
  for (const Field& key : keys_) {
    const std::string start = absl::AsciiStrToLower(key.name) + "=";
    for (const std::string& parent : std::exchange(names, {})) {
      ASSIGN_OR_RETURN(const std::vector<std::string> entries,
                       fs_.List(JoinPath(root, parent)));
      for (const std::string& entry : entries) {
        if (entry.starts_with(start)) {
          names.push_back(parent.empty() ? entry : JoinPath(parent, entry));
        }
      }
    }
  }
  return names;
}

absl::StatusOr<Publisher::Destinations> Publisher::Locate(
    const std::vector<std::string>& names) {
  Destinations destinations;
  for (const std::string& name : names)
    destinations[name].directory =
        fs_.Qualify(JoinPath(output_.location(), name));
  if (keys_.empty()) return destinations;
  // The metastore keeps values as they were spelt.
  std::vector<std::string> spellings = names;
  if (std::ranges::any_of(keys_, [](const Field& key) {
        return key.type.kind != HiveType::Kind::kString;
      })) {
    ASSIGN_OR_RETURN(spellings, metastore_->ListPartitions(table_));
    std::erase_if(spellings, [&](const std::string& name) {
      return !destinations.contains(
          NormalPartitionName(keys_, PartitionValues(name)));
    });
  }
  ASSIGN_OR_RETURN(const std::vector<hive::Partition> partitions,
                   metastore_->GetPartitions(table_, spellings));
  for (const hive::Partition& partition : partitions) {
    destinations[NormalPartitionName(keys_, partition.values)] = {
        partition.storage.location, partition};
  }
  return destinations;
}

absl::Status Publisher::Check(const std::string& name,
                              const Destination& destination) {
  const std::string what =
      keys_.empty()
          ? output_.table()
          : absl::StrCat("the partition ", name, " of ", output_.table());
  const bool is_immutable = IsImmutable(table_);
  if (IsOurs(destination)) return absl::OkStatus();
  if (destination.registered) {
    if (is_immutable) {
      return absl::AlreadyExistsError(
          what + " already exists, and the table is immutable");
    }
    if (!is_static()) {
      return absl::AlreadyExistsError(
          what + " already exists; to add to it, name it with --partition");
    }
    // Files are moved in by renaming, which cannot cross file systems.
    if (IsSameLayout(
            WritableLayoutOf(table_, destination.registered->storage,
                             OverridesOf(table_, *destination.registered)),
            output_.layout()) &&
        Path(destination.directory)
            .IsOnSameFileSystem(Path(output_.location()))) {
      return absl::OkStatus();
    }
    return absl::AlreadyExistsError(
        what +
        " already exists, and cannot be added to: its columns, format or file "
        "system are not the table's");
  }
  if (keys_.empty() && !is_immutable) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::vector<std::string> others,
                   FilesIn(destination.directory, false));
  if (others.empty()) return absl::OkStatus();
  if (keys_.empty()) {
    return absl::AlreadyExistsError(what +
                                    " already has data, and is immutable");
  }
  if (others.front().starts_with(kRowFilePrefix)) {
    // If two writes have both moved their files in, they race to register the
    // partition.
    ASSIGN_OR_RETURN(const std::vector<std::string> own,
                     FilesIn(destination.directory, true));
    if (!own.empty() && may_append()) return absl::OkStatus();
    return absl::AbortedError(
        absl::StrCat("another write is adding ", what,
                     "; if none is running, one broke off and left ",
                     JoinPath(destination.directory, others.front())));
  }
  return absl::AlreadyExistsError(absl::StrCat(
      what, " is not registered, but ", destination.directory,
      " already holds ", others.front(), "; move that away first"));
}

absl::Status Publisher::CheckCanMoveTo(std::string directory) {
  // A missing directory will be made in the nearest one above it.
  while (directory != output_.location() && Path(directory).path().size() > 1) {
    ASSIGN_OR_RETURN(const bool exists, fs_.Exists(directory));
    if (exists) break;
    directory = ParentOf(directory);
  }
  if (directory == output_.location()) return absl::OkStatus();
  const std::string name = BaseName(scratch_) + "-probe";
  const std::string from = JoinPath(output_.location(), name);
  const std::string to = JoinPath(directory, name);
  // On a disk, the workers may have rights that this user lacks.
  if (!fs_.MakeDirectory(from).ok()) return absl::OkStatus();
  const absl::Status moved = fs_.Rename(from, to);
  fs_.RemoveIfEmpty(moved.ok() ? to : from);
  if (absl::IsPermissionDenied(moved) && Path(to).is_local()) {
    return absl::OkStatus();
  }
  return Annotate(
      absl::StrCat("cannot write ", output_.table(),
                   ": files cannot be moved from its directory to ", directory,
                   ", as when that is in another encryption zone or on another "
                   "disk"),
      moved);
}

absl::Status Publisher::DropStatistics(const Destination& destination) {
  // A partition that this write adds has all of its files from the start.
  if (!keys_.empty() && (!destination.registered || IsOurs(destination))) {
    return absl::OkStatus();
  }
  const absl::Status status =
      Annotate("cannot drop the statistics of " + output_.table(),
               metastore_->RemoveParameters(table_,
                                            destination.registered
                                                ? destination.registered->values
                                                : std::vector<std::string>(),
                                            kStatisticsParameters));
  // The metastore's database may refuse one of two changes that race.
  return absl::IsUnknown(status) ? absl::AbortedError(status.message())
                                 : status;
}

hive::Partition Publisher::DescribePartition(
    const std::string& name, const std::string& directory) const {
  hive::Partition partition =
      NewPartition(table_, PartitionValues(name), directory);
  partition.parameters[kWriteIdParameter] = output_.write_id();
  partition.parameters[kExactSerDeParameter] = "true";
  // The table's parameters overrode its SerDe's when the files were written,
  // but do not override a partition's when they are read.
  for (auto& [key, value] : partition.storage.serde.parameters) {
    if (output_.layout().properties().contains(key)) {
      value = output_.layout().properties().at(key);
    }
  }
  return partition;
}

absl::StatusOr<std::vector<std::string>> Publisher::FilesIn(
    const std::string& directory, bool own) {
  absl::StatusOr<std::vector<std::string>> names = fs_.List(directory);
  if (absl::IsNotFound(names.status())) return std::vector<std::string>();
  RETURN_IF_ERROR(names.status());
  std::erase_if(*names, [&](const std::string& name) {
    return IsHidden(name) || name.starts_with(FilePrefixOf(output_)) != own;
  });
  return names;
}

absl::Status Publisher::MoveFiles(const std::string& from,
                                  const std::string& to) {
  ASSIGN_OR_RETURN(const std::vector<std::string> files, FilesIn(from, true));
  if (files.empty()) return absl::OkStatus();

  for (const std::string& file : files)
    RETURN_IF_ERROR(fs_.Rename(JoinPath(from, file), JoinPath(to, file)));
  return fs_.Sync(to);
}

}  // namespace jobtracker
