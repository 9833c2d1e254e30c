#include "catalog/metastore.h"

#include <thrift/protocol/TBinaryProtocol.h>
#include <thrift/transport/TBufferTransports.h>
#include <thrift/transport/TSocket.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <mutex>
#include <thread>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/address.h"
#include "base/clock.h"
#include "base/kerberos.h"
#include "base/status.h"
#include "base/text.h"
#include "catalog/sasl_transport.h"
#include "catalog/whole_struct.h"
#include "thrift_gen/Metastore.h"

namespace jobtracker {
namespace {

namespace transport = apache::thrift::transport;

constexpr Duration kMetastoreConnectTime = std::chrono::seconds(5);
constexpr Duration kMetastoreReadTime = std::chrono::seconds(30);
// Adding 500 partitions can take 20 seconds.
constexpr Duration kMetastoreChangeTime = std::chrono::minutes(5);

constexpr Duration kMetastorePause = std::chrono::milliseconds(250);
constexpr size_t kPartitionsPerCall = 300;
constexpr int32_t kLargestThriftValue = 16 << 20;
// Without it, Hive 3 does not even describe an insert-only table.
constexpr int32_t kInsertOnlyCapability = 2;

class ThriftMetastore final : public Metastore, public TokenIssuer {
 public:
  ThriftMetastore(std::vector<HostPort> addresses, MetastoreAccess access,
                  Duration retry_timeout, CallWrapper wrapper)
      : addresses_(std::move(addresses)),
        access_(std::move(access)),
        retry_timeout_(retry_timeout),
        wrapper_(std::move(wrapper)) {
    // Thrift would also print each error that it throws.
    static std::once_flag silenced;
    std::call_once(silenced, [] {
      apache::thrift::GlobalOutput.setOutputFunction([](const char*) {});
    });
  }

  absl::StatusOr<std::string> FetchToken(const std::string& renewer) override {
    ASSIGN_OR_RETURN(const std::string owner, KerberosPrincipal());
    return FetchTokenOf(owner, renewer);
  }

  absl::StatusOr<Time> RenewToken(const std::string& token) override {
    absl::StatusOr<Time> expiry = RenewAsLoggedIn(token);
    return absl::StrContains(expiry.status().message(), "non-matching renewer")
               ? RenewUnderShortName(token)
               : expiry;
  }

  absl::Status CancelToken(const std::string& token) override {
    return CallWithToken(token,
                         [&] { client_->cancel_delegation_token(token); });
  }

  absl::StatusOr<hive::Table> GetTable(const TableName& name) override {
    hive::TableRequest request;
    request.database = name.database;
    request.name = name.table;
    request.capabilities.values = {kInsertOnlyCapability};
    hive::TableAnswer answer;
    const absl::Status status =
        Call(Effect::kReads, [&] { client_->get_table_req(answer, request); });
    if (absl::IsNotFound(status)) {
      return absl::NotFoundError(
          absl::StrCat("there is no table ", name.database, ".", name.table));
    }
    RETURN_IF_ERROR(status);
    return std::move(answer.table);
  }

  absl::StatusOr<std::string> GetVersion() override {
    std::string version;
    RETURN_IF_ERROR(
        Call(Effect::kReads, [&] { client_->getVersion(version); }));
    return version;
  }

  absl::StatusOr<std::vector<std::string>> ListPartitions(
      const hive::Table& table) override {
    std::vector<std::string> names;
    RETURN_IF_ERROR(Call(Effect::kReads, [&] {
      client_->get_partition_names(names, table.database, table.name, -1);
    }));
    std::ranges::sort(names);
    return names;
  }

  absl::StatusOr<std::vector<hive::Partition>> GetPartitions(
      const hive::Table& table, std::span<const std::string> names) override {
    std::vector<hive::Partition> all;
    while (!names.empty()) {
      const std::span<const std::string> some =
          names.first(std::min(names.size(), kPartitionsPerCall));
      names = names.subspan(some.size());
      std::vector<hive::Partition> batch;
      RETURN_IF_ERROR(Call(Effect::kReads, [&] {
        client_->get_partitions_by_names(batch, table.database, table.name,
                                         {some.begin(), some.end()});
      }));
      std::ranges::move(batch, std::back_inserter(all));
    }
    return all;
  }

  absl::Status CreateTable(const hive::Table& table) override {
    hive::Database database;
    database.name = table.database;
    const absl::Status made =
        Call(Effect::kChanges, [&] { client_->create_database(database); });
    if (absl::IsUnavailable(made)) return made;
    // A user who may not create databases may still be allowed to create
    // tables.
    const absl::Status status =
        Call(Effect::kChanges, [&] { client_->create_table(table); });
    return status.ok() || made.ok() || absl::IsAlreadyExists(made) ? status
                                                                   : made;
  }

  absl::Status AddPartitions(
      const std::vector<hive::Partition>& partitions) override {
    return Call(Effect::kChanges, [&] { client_->add_partitions(partitions); });
  }

  absl::Status DropTable(const hive::Table& table) override {
    return Call(Effect::kChanges, [&] {
      client_->drop_table(table.database, table.name, false);
    });
  }

  absl::Status DropPartition(const hive::Partition& partition) override {
    return Call(Effect::kChanges, [&] {
      client_->drop_partition(partition.database, partition.table,
                              partition.values, false);
    });
  }

  absl::Status RemoveParameters(const hive::Table& table,
                                const std::vector<std::string>& values,
                                std::span<const char* const> keys) override {
    WholeStruct whole;
    RETURN_IF_ERROR(Call(Effect::kReads, [&] {
      if (values.empty()) {
        hive::TableRequest request;
        request.database = table.database;
        request.name = table.name;
        client_->send_get_table_req(request);
        whole = WholeStruct::ReceiveTable(*client_->getInputProtocol());
      } else {
        client_->send_get_partition(table.database, table.name, values);
        whole = WholeStruct::ReceivePartition(*client_->getInputProtocol());
      }
    }));
    size_t removed = 0;
    for (const char* key : keys) removed += whole.parameters().erase(key);
    if (removed == 0) return absl::OkStatus();
    return Call(Effect::kChanges, [&] {
      whole.SendAlter(*client_->getOutputProtocol(),
                      values.empty()
                          ? "alter_table_with_environment_context"
                          : "alter_partition_with_environment_context",
                      table.database, table.name);
      values.empty() ? client_->recv_alter_table_with_environment_context()
                     : client_->recv_alter_partition_with_environment_context();
    });
  }

 private:
  enum class Effect : uint8_t { kReads, kChanges };

  absl::Status Call(Effect effect, absl::FunctionRef<void()> call) {
    return wrapper_([&] { return CallPatiently(effect, call); });
  }

  absl::StatusOr<std::string> FetchTokenOf(const std::string& owner,
                                           const std::string& renewer) {
    std::string token;
    RETURN_IF_ERROR(Call(Effect::kReads, [&] {
      client_->get_delegation_token(token, owner, renewer);
    }));
    return token;
  }

  absl::StatusOr<Time> RenewAsLoggedIn(const std::string& token) {
    int64_t expiry = 0;
    RETURN_IF_ERROR(CallWithToken(
        token, [&] { expiry = client_->renew_delegation_token(token); }));
    return FromMillis(expiry);
  }

  // Hive 2 compares a token's renewer, which is a short name, with the caller's
  // whole principal. A caller has its short name only if it logs in with a
  // token of its own that was made out to that name.
  absl::StatusOr<Time> RenewUnderShortName(const std::string& token) {
    ASSIGN_OR_RETURN(const std::string self, KerberosPrincipal());
    const std::string name = self.substr(0, self.find_first_of("/@"));
    MetastoreAccess access = access_;
    ASSIGN_OR_RETURN(access.job_token, FetchTokenOf(name, name));
    absl::StatusOr<Time> expiry =
        ThriftMetastore(addresses_, access, retry_timeout_, wrapper_)
            .RenewAsLoggedIn(token);
    CancelToken(*access.job_token).IgnoreError();
    return expiry;
  }

  // Such a call does no harm if it is repeated. Its error may quote the token.
  absl::Status CallWithToken(const std::string& token,
                             absl::FunctionRef<void()> call) {
    const absl::Status status = Call(Effect::kReads, call);
    return WithMessage(
        status, absl::StrReplaceAll(status.message(), {{token, "TOKEN"}}));
  }

  absl::Status CallPatiently(Effect effect, absl::FunctionRef<void()> call) {
    const Time deadline = Now() + retry_timeout_;
    for (size_t tries = 1;; ++tries) {
      bool was_sent = false;
      const absl::Status status = Catch([&] {
        if (client_ == nullptr) Connect();
        socket_->setRecvTimeout(
            static_cast<int>((effect == Effect::kReads ? kMetastoreReadTime
                                                       : kMetastoreChangeTime)
                                 .count()));
        was_sent = true;
        call();
      });
      if (!absl::IsUnavailable(status)) return status;
      client_.reset();
      current_ = (current_ + 1) % addresses_.size();
      if (was_sent && effect == Effect::kChanges) {
        return absl::UnavailableError(
            absl::StrCat(status.message(), "; the change may have been made"));
      }
      if (tries >= addresses_.size() && Now() > deadline) return status;
      std::this_thread::sleep_for(kMetastorePause);
    }
  }

  void Connect() {
    const HostPort& address = addresses_[current_];
    socket_ = std::make_shared<transport::TSocket>(
        std::string(
            absl::StripSuffix(absl::StripPrefix(address.host, "["), "]")),
        address.port);
    socket_->setConnTimeout(static_cast<int>(kMetastoreConnectTime.count()));
    socket_->setSendTimeout(static_cast<int>(kMetastoreReadTime.count()));
    socket_->setRecvTimeout(static_cast<int>(kMetastoreReadTime.count()));
    socket_->open();
    const bool logs_in = !access_.principal.empty();
    client_ = std::make_unique<hive::MetastoreClient>(
        std::make_shared<apache::thrift::protocol::TBinaryProtocol>(
            logs_in ? LogInWithSasl(socket_, address.host, access_)
                    : std::make_shared<transport::TBufferedTransport>(socket_),
            kLargestThriftValue, kLargestThriftValue, /*strict_read=*/true,
            /*strict_write=*/true));
    std::vector<std::string> ignored;
    if (!logs_in) client_->set_ugi(ignored, access_.user, {});
  }

  absl::Status Catch(absl::FunctionRef<void()> call) const {
    const auto refusal = [](absl::StatusCode code, const std::string& message) {
      return absl::Status(
          code, "the metastore says: " + message.substr(0, message.find('\n')));
    };
    try {
      call();
      return absl::OkStatus();
    } catch (const hive::NoSuchObject& error) {
      return refusal(absl::StatusCode::kNotFound, error.message);
    } catch (const hive::AlreadyExists& error) {
      return refusal(absl::StatusCode::kAlreadyExists, error.message);
    } catch (const hive::InvalidObject& error) {
      return refusal(absl::StatusCode::kInvalidArgument, error.message);
    } catch (const hive::Failure& error) {
      return refusal(absl::StatusCode::kUnknown, error.message);
    } catch (const apache::thrift::TApplicationException& error) {
      return refusal(absl::StatusCode::kUnknown, error.what());
    } catch (const LoginError& error) {
      return absl::UnauthenticatedError(DescribeFailure(error));
    } catch (const apache::thrift::TException& error) {
      if (!socket_->isOpen()) {
        return absl::UnavailableError(DescribeFailure(error));
      }
      return absl::UnavailableError(absl::StrCat(
          DescribeFailure(error),
          access_.principal.empty()
              ? " (if it needs Kerberos, give --metastore-principal"
              : " (if it needs no Kerberos, give no principal",
          "; TLS and framed transport are not supported)"));
    }
  }

  std::string DescribeFailure(const std::exception& error) const {
    const HostPort& address = addresses_[current_];
    return absl::StrCat("cannot use the metastore at ", address.host, ":",
                        address.port, ": ", error.what());
  }

  const std::vector<HostPort> addresses_;
  const MetastoreAccess access_;
  const Duration retry_timeout_;
  const CallWrapper wrapper_;
  size_t current_ = 0;
  std::shared_ptr<transport::TSocket> socket_;
  std::unique_ptr<hive::MetastoreClient> client_;
};

}  // namespace

absl::StatusOr<TableName> TableName::Parse(absl::string_view text) {
  const std::vector<std::string> parts =
      absl::StrSplit(absl::AsciiStrToLower(text), '.');
  const auto is_name = [](const std::string& part) {
    return !part.empty() && std::ranges::all_of(part, [](char c) {
      return absl::ascii_isalnum(c) || c == '_';
    });
  };
  if (parts.size() > 2 || !std::ranges::all_of(parts, is_name)) {
    return Invalid("'", text, "' is not DB.TABLE, of letters, digits and _");
  }
  return TableName{parts.size() == 2 ? parts.front() : "default", parts.back()};
}

absl::StatusOr<std::unique_ptr<Metastore>> Metastore::Open(
    const MetastoreAccess& access, Duration retry_timeout,
    CallWrapper wrapper) {
  ASSIGN_OR_RETURN(std::vector<HostPort> addresses,
                   ParseMetastoreAddress(access.address));
  return std::make_unique<ThriftMetastore>(std::move(addresses), access,
                                           retry_timeout, std::move(wrapper));
}

absl::StatusOr<std::unique_ptr<TokenIssuer>> OpenMetastoreTokens(
    const MetastoreAccess& access) {
  ASSIGN_OR_RETURN(std::vector<HostPort> addresses,
                   ParseMetastoreAddress(access.address));
  return std::make_unique<ThriftMetastore>(std::move(addresses), access,
                                           kMetastoreRetryTimeout,
                                           [](auto call) { return call(); });
}

absl::StatusOr<std::vector<HostPort>> ParseMetastoreAddress(
    const std::string& address) {
  if (address.empty()) {
    return Invalid(
        "name the metastore with --metastore thrift://HOST:PORT, "
        "JOBTRACKER_METASTORE or HIVE_CONF_DIR");
  }
  std::vector<HostPort> addresses;
  for (absl::string_view one : absl::StrSplit(address, ',')) {
    one = absl::StripSuffix(absl::StripAsciiWhitespace(one), "/");
    const absl::StatusOr<HostPort> parsed =
        ParseHostPort(absl::StripPrefix(one, "thrift://"));
    if (!parsed.ok()) {
      return Invalid("the metastore '", one, "' is not thrift://HOST:PORT");
    }
    addresses.push_back(*parsed);
  }
  return addresses;
}

}  // namespace jobtracker
