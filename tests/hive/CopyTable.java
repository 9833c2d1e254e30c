import java.io.IOException;
import java.util.Collections;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;
import org.apache.hive.hcatalog.data.DefaultHCatRecord;
import org.apache.hive.hcatalog.data.HCatRecord;
import org.apache.hive.hcatalog.mapreduce.HCatInputFormat;
import org.apache.hive.hcatalog.mapreduce.HCatOutputFormat;
import org.apache.hive.hcatalog.mapreduce.OutputJobInfo;

/** Copies records through HCatalog. Arguments: DB FROM FILTER INTO PDATE. */
public final class CopyTable extends Configured implements Tool {
  /** Passes each record on, without its partition key. */
  public static final class Copier extends Mapper<Object, HCatRecord, NullWritable, HCatRecord> {
    @Override
    protected void map(Object key, HCatRecord record, Context context)
        throws IOException, InterruptedException {
      context.write(
          NullWritable.get(), new DefaultHCatRecord(record.getAll().subList(0, record.size() - 1)));
    }
  }

  @Override
  public int run(String[] arguments) throws Exception {
    Job job = Job.getInstance(getConf(), "copy");
    job.setJarByClass(CopyTable.class);
    job.setMapperClass(Copier.class);
    job.setNumReduceTasks(0);
    job.setInputFormatClass(HCatInputFormat.class);
    HCatInputFormat.setInput(job, arguments[0], arguments[1], arguments[2]);
    job.setOutputFormatClass(HCatOutputFormat.class);
    HCatOutputFormat.setOutput(
        job,
        OutputJobInfo.create(
            arguments[0], arguments[3], Collections.singletonMap("pdate", arguments[4])));
    HCatOutputFormat.setSchema(job, HCatOutputFormat.getTableSchema(job.getConfiguration()));
    return job.waitForCompletion(true) ? 0 : 1;
  }

  public static void main(String[] arguments) throws Exception {
    System.exit(ToolRunner.run(new CopyTable(), arguments));
  }
}
