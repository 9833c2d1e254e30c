import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Paths;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapred.FileInputFormat;
import org.apache.hadoop.mapred.FileOutputCommitter;
import org.apache.hadoop.mapred.FileOutputFormat;
import org.apache.hadoop.mapred.JobClient;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.JobContext;
import org.apache.hadoop.mapred.MapReduceBase;
import org.apache.hadoop.mapred.Mapper;
import org.apache.hadoop.mapred.OutputCollector;
import org.apache.hadoop.mapred.Reporter;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;

/** An old-API job with a committer, a counter and a cached file of its own. */
public final class OwnCode extends Configured implements Tool {
  /** Leaves a mark beside the output that says how the job ended. */
  public static final class Committer extends FileOutputCommitter {
    @Override
    public void commitJob(JobContext job) throws IOException {
      super.commitJob(job);
      mark(job, "committed");
    }

    @Override
    public void abortJob(JobContext job, int state) throws IOException {
      super.abortJob(job, state);
      mark(job, "aborted");
    }

    private static void mark(JobContext job, String how) throws IOException {
      Path mark = FileOutputFormat.getOutputPath(job.getJobConf()).suffix("." + how);
      mark.getFileSystem(job.getJobConf()).create(mark).close();
    }
  }

  /** Gives each line the cached greeting, and how many maps this JVM has run. */
  public static final class Greeter extends MapReduceBase
      implements Mapper<LongWritable, Text, Text, Text> {
    private static int instances;
    private final int instance = ++instances;

    @Override
    public void map(LongWritable at, Text line, OutputCollector<Text, Text> out, Reporter reporter)
        throws IOException {
      if (line.toString().equals("poison")) {
        throw new IllegalStateException("cannot stomach " + line);
      }
      reporter.incrCounter("Own group", "lines", 1);
      String greeting = Files.readAllLines(Paths.get("greeting")).get(0);
      out.collect(line, new Text(greeting + " " + instance));
    }
  }

  @Override
  public int run(String[] arguments) throws IOException {
    JobConf job = new JobConf(getConf(), OwnCode.class);
    job.setMapperClass(Greeter.class);
    job.setOutputCommitter(Committer.class);
    job.setOutputKeyClass(Text.class);
    FileInputFormat.setInputPaths(job, arguments[0]);
    FileOutputFormat.setOutputPath(job, new Path(arguments[1]));
    JobClient.runJob(job);
    return 0;
  }

  public static void main(String[] arguments) throws Exception {
    System.exit(ToolRunner.run(new OwnCode(), arguments));
  }
}
