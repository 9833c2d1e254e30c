// The part of the Hive Metastore's API that we use, the same from 2.3 to 4.x.
// Only the methods' names and the fields' numbers and types go over the wire.

namespace cpp jobtracker.hive

struct Column {
  1: string name
  2: string type
  3: optional string comment
}

struct SerDe {
  1: optional string name
  2: string library
  3: map<string, string> parameters
}

struct SortKey {
  1: string column
  2: i32 order
}

struct Storage {
  1: list<Column> columns
  2: optional string location
  3: string input_format
  4: string output_format
  5: bool compressed
  6: i32 buckets
  7: SerDe serde
  8: list<string> bucket_columns
  9: list<SortKey> sort_keys
  10: map<string, string> parameters
}

struct Table {
  1: string name
  2: string database
  3: string owner
  7: Storage storage
  8: list<Column> partition_keys
  9: map<string, string> parameters
  12: string type
}

struct Partition {
  1: list<string> values
  2: string database
  3: string table
  6: Storage storage
  7: map<string, string> parameters
}

struct Database {
  1: string name
}

struct Capabilities {
  1: list<i32> values
}

struct TableRequest {
  1: string database
  2: string name
  3: Capabilities capabilities
}

struct TableAnswer {
  1: Table table
}

struct Context {
  1: map<string, string> properties
}

exception NoSuchObject { 1: string message }
exception AlreadyExists { 1: string message }
exception InvalidObject { 1: string message }
exception Failure { 1: string message }

service Metastore {
  list<string> set_ugi(1: string user, 2: list<string> groups) throws (1: Failure failure)
  string getVersion()
  string get_delegation_token(1: string owner, 2: string renewer) throws (1: Failure failure)
  i64 renew_delegation_token(1: string token) throws (1: Failure failure)
  void cancel_delegation_token(1: string token) throws (1: Failure failure)

  TableAnswer get_table_req(1: TableRequest request)
      throws (1: Failure failure, 2: NoSuchObject missing)
  // What each of the two exceptions means depends on Hive's version.
  list<string> get_partition_names(1: string database, 2: string table, 3: i16 max)
      throws (1: Failure first, 2: InvalidObject second)
  list<Partition> get_partitions_by_names(1: string database, 2: string table, 3: list<string> names)
      throws (1: Failure failure, 2: NoSuchObject missing, 3: InvalidObject invalid)

  void create_database(1: Database database)
      throws (1: AlreadyExists exists, 2: InvalidObject invalid, 3: Failure failure)
  void create_table(1: Table table)
      throws (1: AlreadyExists exists, 2: InvalidObject invalid, 3: Failure failure, 4: NoSuchObject missing)
  i32 add_partitions(1: list<Partition> partitions)
      throws (1: InvalidObject invalid, 2: AlreadyExists exists, 3: Failure failure)
  void drop_table(1: string database, 2: string table, 3: bool delete_data)
      throws (1: NoSuchObject missing, 2: Failure failure)
  bool drop_partition(1: string database, 2: string table, 3: list<string> values, 4: bool delete_data)
      throws (1: NoSuchObject missing, 2: Failure failure)

  // The structs above lack fields, which these calls must not lose. See whole_struct.h.
  Partition get_partition(1: string database, 2: string table, 3: list<string> values)
      throws (1: Failure failure, 2: NoSuchObject missing)
  void alter_table_with_environment_context(1: string database, 2: string name, 3: Table table, 4: Context context)
      throws (1: InvalidObject invalid, 2: Failure failure)
  void alter_partition_with_environment_context(1: string database, 2: string table, 3: Partition partition, 4: Context context)
      throws (1: InvalidObject invalid, 2: Failure failure)
}
