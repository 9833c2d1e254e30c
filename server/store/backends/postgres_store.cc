#include <libpq-fe.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <initializer_list>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "base/address.h"
#include "base/mutex.h"
#include "base/status.h"
#include "server/store/store.h"

namespace jobtracker {
namespace {

// The server ends a transaction whose client has gone quiet, so that a paused
// leader cannot keep a standby from the lease. A commit must reach the disk
// whatever the server's default is.
constexpr const char* kSessionSettings = R"sql(
  SET idle_in_transaction_session_timeout = '3s';
  SET lock_timeout = '2s';
  SET client_min_messages = error;
  SELECT set_config('synchronous_commit', 'on', false)
    WHERE current_setting('synchronous_commit') = 'off')sql";

// `term` counts the leaders. It is unique so that a writer's FOR KEY SHARE lock
// holds up a takeover and not a renewal.
constexpr const char* kCreateTables = R"sql(
  SELECT pg_advisory_xact_lock(hashtext('jobtracker'));
  CREATE TABLE IF NOT EXISTS jobtracker_records (
    key bytea PRIMARY KEY, value bytea NOT NULL);
  CREATE TABLE IF NOT EXISTS jobtracker_lease (
    format integer NOT NULL, term bigint NOT NULL UNIQUE,
    expires timestamptz NOT NULL);
  INSERT INTO jobtracker_lease SELECT 1, 0, '-infinity'
    WHERE NOT EXISTS (SELECT FROM jobtracker_lease))sql";

// A leader that was paused in the middle of a statement is not idle, and keeps
// its lock. Once its lease is over, a standby ends its connection.
constexpr const char* kEvictExpiredLeader = R"sql(
  SELECT pg_terminate_backend(pid) FROM pg_locks
    WHERE relation = 'jobtracker_lease'::regclass AND mode = 'RowShareLock'
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
    AND EXISTS (SELECT FROM jobtracker_lease WHERE expires < clock_timestamp()))sql";

using Result = std::unique_ptr<PGresult, decltype(&PQclear)>;

// libpq's own default falls back to clear text, which is acceptable only for a
// server on this machine. Null leaves the choice to that default or PGSSLMODE.
const char* DefaultSslMode(const std::string& url) {
  if (std::getenv("PGSSLMODE") != nullptr) return nullptr;
  using Options = std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)>;
  const Options given(PQconninfoParse(url.c_str(), nullptr), PQconninfoFree);
  const Options defaults(PQconndefaults(), PQconninfoFree);
  // Both list the same keys in the same order.
  for (int i = 0; given && defaults && given.get()[i].keyword != nullptr; ++i) {
    const PQconninfoOption& option = given.get()[i];
    const char* hosts =
        option.val != nullptr ? option.val : defaults.get()[i].val;
    if (hosts == nullptr || !absl::StartsWith(option.keyword, "host")) continue;
    for (const absl::string_view host :
         absl::StrSplit(hosts, ',', absl::SkipEmpty())) {
      if (host[0] != '/' && host != "::1" && !IsLoopback(std::string(host)))
        return "require";
    }
  }
  return nullptr;
}

// One connection, made again after it breaks. For one thread at a time.
class Session {
 public:
  explicit Session(std::string url) : url_(std::move(url)) {}

  absl::Status Connect() {
    if (PQstatus(connection_.get()) == CONNECTION_OK) return absl::OkStatus();
    // The URL comes last, so that it can override these.
    const auto keys = std::to_array<const char*>(
        {"connect_timeout", "tcp_user_timeout", "keepalives_idle",
         "keepalives_interval", "fallback_application_name", "sslmode",
         "dbname", nullptr});
    const auto values = std::to_array<const char*>(
        {"3", "10000", "5", "1", "jobtracker", DefaultSslMode(url_),
         url_.c_str(), nullptr});
    connection_.reset(PQconnectdbParams(keys.data(), values.data(), 1));
    if (PQstatus(connection_.get()) != CONNECTION_OK) return Error();
    return RunScript(kSessionSettings);
  }

  // The statements of one script are one transaction.
  absl::Status RunScript(const char* sql) {
    return Rows(Result(PQexec(connection_.get(), sql), PQclear)).status();
  }

  // Arguments and results travel as raw bytes, which suits bytea and text.
  absl::StatusOr<std::vector<Row>> Query(
      const char* sql, std::initializer_list<absl::string_view> arguments) {
    std::vector<const char*> values;
    std::vector<int> lengths;
    for (const absl::string_view argument : arguments) {
      values.push_back(argument.data());
      lengths.push_back(static_cast<int>(argument.size()));
    }
    const std::vector<int> binary(values.size(), 1);
    return Rows(Result(
        PQexecParams(connection_.get(), sql, static_cast<int>(values.size()),
                     nullptr, values.data(), lengths.data(), binary.data(), 1),
        PQclear));
  }

 private:
  absl::StatusOr<std::vector<Row>> Rows(const Result& result) const {
    const ExecStatusType status = PQresultStatus(result.get());
    if (status != PGRES_COMMAND_OK && status != PGRES_TUPLES_OK) return Error();
    const auto field = [&result](int row, int column) -> std::string {
      if (column >= PQnfields(result.get())) return "";
      return {PQgetvalue(result.get(), row, column),
              static_cast<size_t>(PQgetlength(result.get(), row, column))};
    };
    std::vector<Row> rows;
    rows.reserve(PQntuples(result.get()));
    for (int row = 0; row < PQntuples(result.get()); ++row) {
      rows.push_back({field(row, 0), field(row, 1)});
    }
    return rows;
  }

  absl::Status Error() const {
    const absl::string_view message = PQerrorMessage(connection_.get());
    return absl::UnavailableError(
        absl::StrCat("PostgreSQL: ", message.substr(0, message.find('\n'))));
  }

  const std::string url_;
  std::unique_ptr<PGconn, decltype(&PQfinish)> connection_{nullptr, PQfinish};
};

// A session that threads share, one at a time, for statements outside a
// transaction.
class SharedSession {
 public:
  explicit SharedSession(std::string url) : session_(std::move(url)) {}

  absl::StatusOr<std::vector<Row>> ConnectAndQuery(
      const char* sql, std::initializer_list<absl::string_view> arguments) {
    const MutexLock lock(mutex_);
    RETURN_IF_ERROR(session_.Connect());
    return session_.Query(sql, arguments);
  }

 private:
  Mutex mutex_;
  Session session_ ABSL_GUARDED_BY(mutex_);
};

class PostgresStore final : public Store {
 public:
  explicit PostgresStore(const std::string& url)
      : writer_(url), reader_(url), scanner_(url), lease_(url) {}

  absl::Status Open() {
    const MutexLock lock(writer_mutex_);
    RETURN_IF_ERROR(writer_.Connect());
    RETURN_IF_ERROR(writer_.RunScript(kCreateTables));
    ASSIGN_OR_RETURN(
        const std::vector<Row> format,
        writer_.Query("SELECT format::text FROM jobtracker_lease", {}));
    return CheckStoreFormat(std::stoi(format.at(0).key));
  }

  absl::Status Write(const WriteBatch& /*batch*/) override {
    return absl::InternalError("a write to PostgreSQL must name its term");
  }

  absl::Status WriteInTerm(int64_t term, const WriteBatch& batch) override {
    const MutexLock lock(writer_mutex_);
    RETURN_IF_ERROR(writer_.Connect());
    RETURN_IF_ERROR(writer_.RunScript("BEGIN"));
    const absl::Status status = WriteFenced(term, batch);
    const absl::Status end =
        writer_.RunScript(status.ok() ? "COMMIT" : "ROLLBACK");
    return status.ok() ? end : status;
  }

  absl::StatusOr<std::string> PutWithoutLease(const Row& row,
                                              bool replace) override {
    ASSIGN_OR_RETURN(
        std::vector<Row> stored,
        reader_.ConnectAndQuery(
            "INSERT INTO jobtracker_records AS old VALUES ($1, $2) "
            "ON CONFLICT (key) DO UPDATE SET value = CASE WHEN $3::text = "
            "'new' "
            "THEN excluded.value ELSE old.value END RETURNING key, value",
            {row.key, row.value, replace ? "new" : "old"}));
    return std::move(stored.at(0).value);
  }

  absl::StatusOr<std::vector<Row>> Scan(const KeyRange& range,
                                        int limit) override {
    SharedSession& session = limit == 1 ? reader_ : scanner_;
    return session.ConnectAndQuery(
        "SELECT key, value FROM jobtracker_records WHERE key >= $1 AND key < "
        "$2 "
        "ORDER BY key LIMIT $3::text::integer",
        {range.begin, range.end, absl::StrCat(limit)});
  }

  absl::StatusOr<std::vector<RowSize>> ScanSizes(const KeyRange& range,
                                                 int limit) override {
    ASSIGN_OR_RETURN(const std::vector<Row> rows,
                     scanner_.ConnectAndQuery(
                         "SELECT key, (length(key) + length(value))::text "
                         "FROM jobtracker_records WHERE key >= $1 AND key < $2 "
                         "ORDER BY key LIMIT $3::text::integer",
                         {range.begin, range.end, absl::StrCat(limit)}));
    std::vector<RowSize> sizes;
    for (const Row& row : rows)
      sizes.push_back({row.key, std::stoll(row.value)});
    return sizes;
  }

  // Only the server's clock decides when a lease has run out.
  absl::StatusOr<bool> HoldLease(Duration duration) override {
    const std::string interval = absl::StrCat(duration.count(), " ms");
    ASSIGN_OR_RETURN(const std::vector<Row> held,
                     term_ == kNoTerm ? Take(interval) : Renew(interval));
    term_ = held.empty() ? kNoTerm : std::stoll(held.front().key);
    return !held.empty();
  }

  int64_t term() const override { return term_; }

  void ReleaseLease() override {
    if (term_ == kNoTerm) return;
    // If this fails, the lease runs out by itself.
    lease_
        .ConnectAndQuery(
            "UPDATE jobtracker_lease SET expires = '-infinity' "
            "WHERE term = $1::text::bigint",
            {absl::StrCat(term_.exchange(kNoTerm))})
        .IgnoreError();
  }

  bool is_shared() const override { return true; }

 private:
  static constexpr int64_t kNoTerm = -1;

  // These two return the term, or no row. The format is raised only on taking
  // over, so that a standby of this release does not disturb an older leader.
  absl::StatusOr<std::vector<Row>> Take(const std::string& interval) {
    auto taken = lease_.ConnectAndQuery(
        "UPDATE jobtracker_lease SET term = term + 1, "
        "format = $2::text::integer, "
        "expires = clock_timestamp() + $1::text::interval "
        "WHERE expires < clock_timestamp() "
        "AND format <= $2::text::integer RETURNING term::text",
        {interval, absl::StrCat(kStoreFormat)});
    if (taken.ok()) return taken;
    const auto evicted = lease_.ConnectAndQuery(kEvictExpiredLeader, {});
    if (evicted.ok() && !evicted->empty()) return std::vector<Row>();
    return taken;
  }

  absl::StatusOr<std::vector<Row>> Renew(const std::string& interval) {
    return lease_.ConnectAndQuery(
        "UPDATE jobtracker_lease "
        "SET expires = clock_timestamp() + $1::text::interval "
        "WHERE term = $2::text::bigint RETURNING term::text",
        {interval, absl::StrCat(term_.load())});
  }

  absl::Status WriteFenced(int64_t term, const WriteBatch& batch)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(writer_mutex_) {
    ASSIGN_OR_RETURN(
        const std::vector<Row> lease,
        writer_.Query("SELECT FROM jobtracker_lease "
                      "WHERE term = $1::text::bigint FOR KEY SHARE",
                      {absl::StrCat(term)}));
    if (lease.empty()) {
      return absl::UnavailableError("another tracker has taken over");
    }
    for (const KeyRange& range : batch.deletions) {
      RETURN_IF_ERROR(
          writer_
              .Query(
                  "DELETE FROM jobtracker_records WHERE key >= $1 AND key < $2",
                  {range.begin, range.end})
              .status());
    }
    for (const Row& row : batch.puts) {
      RETURN_IF_ERROR(
          writer_
              .Query("INSERT INTO jobtracker_records VALUES ($1, $2) "
                     "ON CONFLICT (key) DO UPDATE SET value = excluded.value",
                     {row.key, row.value})
              .status());
    }
    return absl::OkStatus();
  }

  // Four connections, so that nothing delays a renewal, and a scan of the job
  // history does not delay the single rows that workers wait for.
  Mutex writer_mutex_;
  Session writer_ ABSL_GUARDED_BY(writer_mutex_);
  SharedSession reader_;
  SharedSession scanner_;
  SharedSession lease_;
  std::atomic<int64_t> term_ = kNoTerm;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Store>> OpenPostgresStore(
    const std::string& url) {
  // libpq's own message would quote the URL, and so its password.
  PQconninfoOption* options = PQconninfoParse(url.c_str(), nullptr);
  if (options == nullptr)
    return Invalid(
        "--store is no valid PostgreSQL URL; write special characters in it as "
        "%XX");
  PQconninfoFree(options);
  auto store = std::make_unique<PostgresStore>(url);
  RETURN_IF_ERROR(store->Open());
  return store;
}

}  // namespace jobtracker
