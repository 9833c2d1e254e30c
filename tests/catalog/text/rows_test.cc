#include <map>
#include <string>

#include "absl/strings/escaping.h"
#include "base/json.h"
#include "catalog/table_format.h"
#include "catalog/text/row_decoder.h"
#include "catalog/text/row_encoder.h"
#include "catalog/text/scalars.h"
#include "tests/support/testing.h"

namespace jobtracker {
namespace {

using ::testing::HasSubstr;
using Properties = std::map<std::string, std::string>;

absl::StatusOr<TextFormat> FormatOf(const std::string& columns,
                                    const Properties& properties = {}) {
  v1::TextLayout layout;
  *layout.mutable_columns() = Must(ParseColumns(columns));
  layout.mutable_properties()->insert(properties.begin(), properties.end());
  return TextFormat::Parse(layout);
}

TextFormat FormatOfCase(const Json& example) {
  std::string columns;
  for (const Json& column : example["columns"]) {
    absl::StrAppend(&columns, columns.empty() ? "" : ",",
                    column["name"].get<std::string>(), ":",
                    column["type"].get<std::string>());
  }
  return Must(FormatOf(columns, example["serde_properties"].get<Properties>()));
}

std::string FromBase64(const Json& text) {
  std::string bytes;
  EXPECT_TRUE(absl::Base64Unescape(text.get<std::string>(), &bytes));
  return bytes;
}

absl::StatusOr<std::string> Encode(const TextFormat& format,
                                   const Json& record) {
  const auto members = MatchMembers(format.columns, record);
  return members.ok() ? RowEncoder(format).Encode(*members) : members.status();
}

// The fixture is from Hive 2.3, to which these are null.
Json WithWhatHive4Reads(const Json& example) {
  Json record = example["record"];
  if (example["name"] == "lenient dates (Hive 2.3)") {
    record["c3"] = record["c4"] = "2014-03-09";
  } else if (example["name"] == "timestamp spellings (Hive 2.3)") {
    record["c0"] = "2014-03-09 01:02:03";
  } else if (example["name"] == "decimal spellings") {
    record["c2"] = "7.25";
  }
  return record;
}

TEST(AppendJsonString, GivesWhatTheLibraryDoes) {
  for (const char* odd :
       {"\"", "\\", "\n\r\t", "\x01", "\x7f", "é😀", "\xe2\x82"}) {
    for (size_t at = 0; at <= 40; ++at) {
      const std::string text = std::string(40, 'a').insert(at, odd);
      std::string json = "[";
      AppendJsonString(text, json);
      EXPECT_EQ(json, "[" + ToText(Json(text)));
    }
  }
}

TEST(RowsTest, AreReadAsHiveReadsThem) {
  for (const Json& example :
       Must(ParseJson(Fixture("lazy-simple-serde.json")))) {
    const TextFormat format = FormatOfCase(example);
    RecordStream records(format, MembersOf(format.columns));
    EXPECT_EQ(Must(ParseJson(Must(
                  records.Decode(FromBase64(example["line_base64"]) + "\n")))),
              WithWhatHive4Reads(example))
        << example["name"];
  }
}

TEST(RowsTest, AreWrittenAsHiveWritesThemUnlessThatBreaksTheLine) {
  for (const Json& example :
       Must(ParseJson(Fixture("lazy-simple-serde.json")))) {
    const absl::StatusOr<std::string> line =
        Encode(FormatOfCase(example), example["record"]);
    const std::string hives = FromBase64(example["reserialized_base64"]);
    if (hives.find_first_of("\r\n") == std::string::npos) {
      EXPECT_EQ(line.value_or(ErrorOf(line)), hives) << example["name"];
    } else {
      EXPECT_THAT(ErrorOf(line), HasSubstr("cannot hold a line break"));
    }
  }
}

TEST(RowsTest, WhatWouldComeBackChangedIsRefused) {
  for (const auto& [type, value] :
       std::initializer_list<std::pair<std::string, std::string>>{
           {"string", R"("a,b")"},
           {"string", R"("\\N")"},
           {"string", R"("a\nb")"},
           {"string", "[]"},
           {"tinyint", "128"},
           {"int", "1.5"},
           {"int", "true"},
           {"bigint", "9223372036854775808"},
           {"float", "1e39"},
           {"decimal(9,2)", "1.005"},
           {"decimal(3,1)", R"("100")"},
           {"decimal(3,1)", R"(" 1")"},
           {"varchar(2)", R"("abc")"},
           {"date", R"("2014-02-30")"},
           {"date", R"("2014-03-09 10:30:00")"},
           {"date", R"("2014-03-09.0")"},
           {"timestamp", R"("2014-03-09T10:30:00Z")"},
           {"binary", R"("!")"},
           {"array<string>", R"([""])"},
           {"array<string>", "[null]"},
           {"map<int,int>", "[[1,1],[1,2]]"},
           {"map<int,int>", "[[null,1]]"},
           {"struct<x:int>", R"({"y":1})"}}) {
    const TextFormat format =
        Must(FormatOf("c:" + type + ",d:int", {{"field.delim", ","}}));
    EXPECT_THAT(ErrorOf(Encode(
                    format, Must(ParseJson(R"({"d":1,"c":)" + value + "}")))),
                ::testing::StartsWith("column c"))
        << type << " " << value;
  }
}

TEST(RowsTest, EitherSpellingSetsTheCollectionDelimiter) {
  for (const char* key : {"collection.delim", "colelction.delim"}) {
    EXPECT_EQ(Must(Encode(Must(FormatOf("c:array<int>", {{key, "|"}})),
                          {{"c", {1, 2}}})),
              "1|2");
  }
  EXPECT_THAT(ErrorOf(FormatOf("c:int", {{"collection.delim", "|"},
                                         {"colelction.delim", ";"}})),
              HasSubstr("disagree"));
}

hive::Table TableWith(const std::string& columns) {
  v1::TextLayout layout;
  *layout.mutable_columns() = Must(ParseColumns(columns));
  hive::Table table = NewTable({"db", "t"}, layout, {});
  table.storage.location = "file:/t";
  return table;
}

TEST(LayoutOf, LaysAPartitionsPropertiesOverItsTables) {
  hive::Table table = TableWith("a:int");
  hive::Partition partition = NewPartition(table, {"1"}, "file:/t/p=1");
  partition.storage.serde.parameters["field.delim"] = ",";
  partition.storage.serde.parameters["escape.delim"] = "a";
  partition.parameters["escape.delim"] = "b";
  partition.parameters["skip.header.line.count"] = "1";
  table.storage.serde.parameters["field.delim"] = ";";
  table.parameters["field.delim"] = ":";
  table.storage.serde.parameters["serialization.null.format"] = "NULL";
  const auto properties =
      Must(LayoutOf(table, partition.storage, OverridesOf(table, partition)))
          .properties();
  EXPECT_EQ(properties.at("field.delim"), ",");
  EXPECT_EQ(properties.at("escape.delim"), "b");
  EXPECT_EQ(properties.at("serialization.null.format"), "NULL");
  EXPECT_FALSE(properties.contains("skip.header.line.count"));
}

TEST(LayoutOf, MatchesColumnsByPositionAndConvertsThem) {
  const hive::Table table =
      TableWith("b:string,a:double,c:struct<y:string,z:int>,d:int");
  const hive::Storage old =
      TableWith("a:int,b:float,c:struct<x:boolean>").storage;
  RecordStream records(
      Must(TextFormat::Parse(Must(LayoutOf(table, old)))),
      MembersOf(Must(ParseTypes(ColumnsOf(table.storage.columns)))));
  EXPECT_EQ(Must(records.Decode("007\0010.1\001true\0025\0016\n")),
            R"({"b":"7","a":0.10000000149011612,"c":{"y":"TRUE","z":null},)"
            R"("d":null})"
            "\n");
}

TEST(LayoutOf, RefusesAConversionThatHiveCannotMake) {
  EXPECT_THAT(
      ErrorOf(LayoutOf(TableWith("a:int"), TableWith("a:date").storage)),
      HasSubstr("column a is date there and int in the table"));
}

}  // namespace
}  // namespace jobtracker
