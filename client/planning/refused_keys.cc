#include "client/planning/refused_keys.h"

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "base/status.h"
#include "client/planning/mapred_keys.h"

namespace jobtracker {
namespace {

struct RefusedKeys {
  // With spaces between them. One that ends in a dot stands for all under it.
  absl::string_view keys;
  // The values that ask for what happens anyway, with spaces between them. A
  // class goes by its simple name.
  absl::string_view harmless;
  absl::string_view instead;
  // If so, the job's data is right without it, and it gets only a warning.
  bool is_minor = false;
};

constexpr absl::string_view kUseAdapter =
    "run Hadoop's Streaming jar through the adapter";

constexpr auto kRefused = std::to_array<RefusedKeys>({
    // Reading.
    {"mapreduce.job.inputformat.class mapreduce.inputformat.class "
     "mapred.input.format.class",
     "TextInputFormat", "see --records, --combine and --stdin raw"},
    {"mapreduce.input.lineinputformat.linespermap "
     "mapred.line.input.format.linespermap",
     "", "--each gives a task for each line"},
    {"mapreduce.input.linerecordreader.line.maxlength "
     "mapred.linerecordreader.maxlength",
     "2147483647", "no line is ever skipped, so let the mapper do that"},
    {"mapreduce.input.pathFilter.class mapred.input.pathFilter.class", "",
     "choose files with a glob"},
    {"mapreduce.input.fileinputformat.input.dir.nonrecursive.ignore.subdirs",
     "false", "choose files with a glob"},
    {"mapreduce.input.fileinputformat.split.minsize.per.node "
     "mapreduce.input.fileinputformat.split.minsize.per.rack "
     "mapred.min.split.size.per.node mapred.min.split.size.per.rack",
     "0 1", "see --combine"},
    {"fs.local.block.size", "", "use --split-size"},
    {"mapreduce.input.keyvaluelinerecordreader.key.value.separator "
     "key.value.separator.in.input.line stream.map.input.field.separator",
     "\t \\t", "a mapper gets lines as they are"},
    {"stream.map.input.ignoreKey", "true", "a mapper gets no offsets"},
    {"stream.map.input stream.map.output stream.reduce.input "
     "stream.reduce.output",
     "text", kUseAdapter},
    {"fixedlengthinputformat.record.length io.compress.passthrough.extension "
     "mapred.input.dir.formats mapred.input.dir.mappers mapred.join. "
     "mapreduce.input.multipleinputs. mapreduce.input.sequencefileinputfilter. "
     "mapreduce.join. sequencefile.filter. stream.io.identifier.resolver.class "
     "stream.map.input.writer.class stream.map.output.reader.class "
     "stream.recordreader. stream.reduce.input.writer.class "
     "stream.reduce.output.reader.class",
     "", kUseAdapter},
    {"mapreduce.map.skip.maxrecords mapred.skip.map.max.skip.records "
     "mapreduce.reduce.skip.maxgroups mapred.skip.reduce.max.skip.groups",
     "0", "no record is ever skipped"},

    // The job's code.
    {"mapreduce.job.map.class mapreduce.map.class mapred.mapper.class "
     "stream.map.streamprocessor",
     "PipeMapper", "use --mapper"},
    {"mapreduce.job.reduce.class mapreduce.reduce.class mapred.reducer.class "
     "stream.reduce.streamprocessor",
     "PipeReducer", "use --reducer"},
    {"mapreduce.job.combine.class mapreduce.combine.class "
     "mapred.combiner.class "
     "stream.combine.streamprocessor",
     "PipeCombiner", "use --combiner"},

    // Grouping.
    {"mapreduce.job.output.group.comparator.class "
     "mapred.output.value.groupfn.class "
     "mapreduce.job.combiner.group.comparator.class",
     "", "a reducer finds its own groups in its sorted lines"},
    {"mapreduce.map.output.key.class mapred.mapoutput.key.class "
     "mapreduce.job.output.key.class mapred.output.key.class",
     "Text", "for numbers, set mapreduce.partition.keycomparator.options=-n"},
    {"mapreduce.totalorderpartitioner. total.order.partitioner.", "",
     "use --total-order"},
    {"mapreduce.partition.binarypartitioner. mapred.binary.partitioner. "
     "mapreduce.fieldsel. mapred.data.field.separator "
     "map.output.key.value.fields.spec reduce.output.key.value.fields.spec",
     "", kUseAdapter},

    // Writing.
    {"mapreduce.job.outputformat.class mapreduce.outputformat.class "
     "mapred.output.format.class",
     "TextOutputFormat", kUseAdapter},
    {"mapreduce.output.textoutputformat.separator "
     "mapred.textoutputformat.separator stream.reduce.output.field.separator",
     "\t \\t", "a part holds exactly what its command writes"},

    {"mapreduce.output.basename mapreduce.output.lazyoutputformat.outputformat "
     "mapred.lazy.output.format",
     "part", "each task writes a part-NNNNN", true},
    {"mapreduce.fileoutputcommitter.marksuccessfuljobs", "true",
     "_SUCCESS is always written", true},

    // What a task has.
    {"mapred.child.env mapreduce.map.env mapreduce.reduce.env", "", "use --env",
     true},
    {"mapred.cache.archives mapred.cache.files mapreduce.job.cache.archives "
     "mapreduce.job.cache.files tmparchives tmpfiles",
     "", "use --file", true},

    // Hive's.
    {"skip.header.line.count skip.footer.line.count", "0",
     "use --header skip, or make it a property of the table"},
    {"field.delim line.delim escape.delim collection.delim colelction.delim "
     "mapkey.delim serialization.",
     "", "make it a property of the table"},
    {"hive.input.format", "HiveInputFormat CombineHiveInputFormat",
     "see --combine"},
    {"hive.lazysimple.extended_boolean_literal", "false",
     "only true and false are booleans"},
    {"hive.mapred.supports.subdirectories", "true",
     "a table's subdirectories are always read"},
    {"hive.exec.default.partition.name", "__HIVE_DEFAULT_PARTITION__",
     "the null partition always has its usual name"},
    {"hive.exec.compress.output", "false",
     "a table's files are written as plain text"},
});

bool Covers(const RefusedKeys& row, absl::string_view key) {
  return std::ranges::any_of(
      std::vector<absl::string_view>(absl::StrSplit(row.keys, ' ')),
      [key](absl::string_view listed) {
        return listed.back() == '.' ? absl::StartsWith(key, listed)
                                    : key == listed;
      });
}

bool IsHarmless(const RefusedKeys& row, absl::string_view value) {
  if (value != "\t") value = absl::StripAsciiWhitespace(value);
  if (absl::StartsWith(value, "org.apache.hadoop.")) {
    value.remove_prefix(value.rfind('.') + 1);
  }
  for (const absl::string_view harmless :
       absl::StrSplit(row.harmless, ' ', absl::SkipEmpty())) {
    if (absl::EqualsIgnoreCase(value, harmless)) return true;
  }
  return false;
}

}  // namespace

absl::Status RefuseUnsupportedKeys(const JobConf& conf,
                                   const WarningSink& warn) {
  std::vector<std::string> other_keys;
  for (const std::string& key : conf.Keys()) {
    if (std::ranges::none_of(kRefused, [&key](const RefusedKeys& row) {
          return Covers(row, key);
        })) {
      other_keys.push_back(key);
    }
    for (const RefusedKeys& row : kRefused) {
      if (!Covers(row, key)) continue;
      ASSIGN_OR_RETURN(const std::string value, conf.Get(key));
      if (value.empty() || IsHarmless(row, value)) continue;
      const std::string problem =
          absl::StrCat("is not supported for a command; ", row.instead);
      if (!row.is_minor) return conf.Reject(key, problem);
      warn(absl::StrCat(key, " ", problem));
    }
  }
  return WarnOfMapredKeysOfCommand(conf, other_keys, warn);
}

}  // namespace jobtracker
