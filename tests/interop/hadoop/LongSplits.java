import java.io.DataInput;
import java.io.DataOutput;
import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.BytesWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.mapreduce.InputFormat;
import org.apache.hadoop.mapreduce.InputSplit;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.JobContext;
import org.apache.hadoop.mapreduce.MRConfig;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.RecordReader;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.lib.input.LineRecordReader;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;

/** A job whose splits are of its own class, with the sizes that the key "sizes" lists. */
public final class LongSplits extends Configured implements Tool {
  /** Nothing but padding. */
  public static final class Split extends InputSplit implements Writable {
    private final BytesWritable padding = new BytesWritable();

    @Override
    public long getLength() {
      return 0;
    }

    @Override
    public String[] getLocations() {
      return new String[0];
    }

    @Override
    public void write(DataOutput out) throws IOException {
      padding.write(out);
    }

    @Override
    public void readFields(DataInput in) throws IOException {
      padding.readFields(in);
    }
  }

  /** Plans the splits. Its reader is never used. */
  public static final class Format extends InputFormat<Object, Text> {
    @Override
    public List<InputSplit> getSplits(JobContext job) {
      List<InputSplit> splits = new ArrayList<>();
      for (int size : job.getConfiguration().getInts("sizes")) {
        Split split = new Split();
        split.padding.setSize(size);
        splits.add(split);
      }
      return splits;
    }

    @Override
    @SuppressWarnings({"rawtypes", "unchecked"})
    public RecordReader createRecordReader(InputSplit split, TaskAttemptContext context) {
      return new LineRecordReader() {
        @Override
        public void initialize(InputSplit unused, TaskAttemptContext alsoUnused) {}
      };
    }
  }

  /** Writes the size of its split's padding, and of the split file that its worker gave it. */
  public static final class Measurer extends Mapper<Object, Text, Integer, Long> {
    @Override
    public void run(Context context) throws IOException, InterruptedException {
      File file = new File(context.getConfiguration().get(MRConfig.LOCAL_DIR), "job.split");
      context.write(((Split) context.getInputSplit()).padding.getLength(), file.length());
    }
  }

  @Override
  public int run(String[] arguments) throws Exception {
    Job job = Job.getInstance(getConf());
    job.setJarByClass(LongSplits.class);
    job.setInputFormatClass(Format.class);
    job.setMapperClass(Measurer.class);
    job.setNumReduceTasks(0);
    FileOutputFormat.setOutputPath(job, new Path(arguments[0]));
    return job.waitForCompletion(true) ? 0 : 1;
  }

  public static void main(String[] arguments) throws Exception {
    System.exit(ToolRunner.run(new LongSplits(), arguments));
  }
}
