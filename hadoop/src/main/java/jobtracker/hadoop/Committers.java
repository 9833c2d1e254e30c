package jobtracker.hadoop;

import java.io.IOException;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.MRJobConfig;
import org.apache.hadoop.mapreduce.OutputCommitter;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.TaskAttemptID;
import org.apache.hadoop.mapreduce.task.TaskAttemptContextImpl;
import org.apache.hadoop.util.ReflectionUtils;

/** Finds a job's committer, in either API. */
public final class Committers {
  private Committers() {}

  /** Removes what another attempt has written, through a committer that is that attempt's. */
  public static void abortOther(JobConf own, org.apache.hadoop.mapred.TaskAttemptID other)
      throws IOException {
    JobConf conf = new JobConf(own);
    conf.set(MRJobConfig.TASK_ATTEMPT_ID, other.toString());
    of(conf, other).abortTask(new org.apache.hadoop.mapred.TaskAttemptContextImpl(conf, other));
  }

  static OutputCommitter of(JobConf conf, TaskAttemptID attempt) throws IOException {
    if (!(conf.getNumReduceTasks() == 0 ? conf.getUseNewMapper() : conf.getUseNewReducer())) {
      return conf.getOutputCommitter();
    }
    TaskAttemptContext context = new TaskAttemptContextImpl(conf, attempt);
    try {
      return ReflectionUtils.newInstance(context.getOutputFormatClass(), conf)
          .getOutputCommitter(context);
    } catch (ClassNotFoundException | InterruptedException failure) {
      throw new IOException(failure);
    }
  }
}
