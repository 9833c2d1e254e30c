#include "splitmeta/hadoop_keys.h"

#include <algorithm>
#include <array>

namespace jobtracker::keys {
namespace {

struct Spellings {
  Key old_key;
  Key new_key;
};

constexpr auto kSpellings = std::to_array<Spellings>({
    {"fs.default.name", kDefaultFs},
    {"io.sort.factor", kMergeFactor},
    {"io.sort.mb", kSortMegabytes},
    {"map.input.file", kInputFile},
    {"map.input.length", kInputLength},
    {"map.input.start", kInputStart},
    {"map.output.key.field.separator", kKeyFieldSeparator},
    {"mapred.input.dir", "mapreduce.input.fileinputformat.inputdir"},
    {"mapred.input.dir.recursive", kRecursiveInput},
    {"mapred.job.id", kJobId},
    {"mapred.job.map.memory.mb", kMapMemory},
    {"mapred.job.name", kJobName},
    {"mapred.job.priority", kPriority},
    {"mapred.job.queue.name", kQueue},
    {"mapred.job.reduce.memory.mb", kReduceMemory},
    {"mapred.map.max.attempts", kMaxMapAttempts},
    {"mapred.map.tasks", kMaps},
    {"mapred.map.tasks.speculative.execution", kSpeculateMaps},
    {"mapred.max.map.failures.percent", kMaxFailedMapsPercent},
    {"mapred.max.split.size", kMaxSplitSize},
    {"mapred.max.tracker.failures", kMaxFailuresPerHost},
    {"mapred.min.split.size", kMinSplitSize},
    {"mapred.output.compress", kCompressOutput},
    {"mapred.output.compression.codec", kOutputCodec},
    {"mapred.output.dir", kOutputDir},
    {"mapred.output.key.comparator.class", kComparator},
    {"mapred.reduce.max.attempts", kMaxReduceAttempts},
    {"mapred.reduce.slowstart.completed.maps", kSlowStart},
    {"mapred.reduce.tasks", kReduces},
    {"mapred.reduce.tasks.speculative.execution",
     "mapreduce.reduce.speculative"},
    {"mapred.task.id", kAttemptId},
    {"mapred.task.is.map", kIsMap},
    {"mapred.task.partition", kPartition},
    {"mapred.task.timeout", kTaskTimeout},
    {"mapred.text.key.comparator.options", kComparatorOptions},
    {"mapred.text.key.partitioner.options", kPartitionerOptions},
    {"mapred.tip.id", kTaskId},
    {"mapred.work.output.dir", kTaskOutputDir},
    {"user.name", kUser},
});

}  // namespace

Key NewSpelling(Key key) {
  const auto* found = std::ranges::find(kSpellings, key, &Spellings::old_key);
  return found == kSpellings.end() ? key : found->new_key;
}

Key OldSpelling(Key key) {
  const auto* found = std::ranges::find(kSpellings, key, &Spellings::new_key);
  return found == kSpellings.end() ? key : found->old_key;
}

}  // namespace jobtracker::keys
