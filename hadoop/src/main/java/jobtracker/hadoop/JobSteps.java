package jobtracker.hadoop;

import java.io.FileNotFoundException;
import java.io.IOException;
import jobtracker.v1.Launch;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.JobContextImpl;
import org.apache.hadoop.mapreduce.JobContext;
import org.apache.hadoop.mapreduce.JobID;
import org.apache.hadoop.mapreduce.JobStatus;
import org.apache.hadoop.mapreduce.MRJobConfig;
import org.apache.hadoop.mapreduce.OutputCommitter;
import org.apache.hadoop.mapreduce.TaskAttemptID;
import org.apache.hadoop.mapreduce.TaskID;
import org.apache.hadoop.mapreduce.TaskType;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;

/** Job set-up, commit and abort, by the job's own committer. */
final class JobSteps {
  private static final String HADOOPS_OWN =
      "org\\.apache\\.hadoop\\.mapred.*\\.FileOutputCommitter";

  private JobSteps() {}

  static void run(JobConf conf, Launch launch) throws IOException {
    JobID job = JobID.forName(conf.get(MRJobConfig.ID));
    // A committer can be had only for an attempt, so one is made up.
    OutputCommitter committer =
        Committers.of(conf, new TaskAttemptID(new TaskID(job, TaskType.MAP, 0), 0));
    JobContext context = new JobContextImpl(conf, job);
    switch (launch.getKind()) {
      case KIND_JOB_SETUP:
        committer.setupJob(context);
        break;
      case KIND_JOB_COMMIT:
        commit(committer, context);
        break;
      default:
        committer.abortJob(
            context, launch.getJobKilled() ? JobStatus.State.KILLED : JobStatus.State.FAILED);
    }
  }

  private static void commit(OutputCommitter committer, JobContext context) throws IOException {
    try {
      committer.commitJob(context);
    } catch (FileNotFoundException missing) {
      // An earlier attempt may have made the commit and died before it could say so. _SUCCESS
      // proves that only for Hadoop's own committers: another may have more to do after it.
      Path output = FileOutputFormat.getOutputPath(context);
      if (!committer.getClass().getName().matches(HADOOPS_OWN)
          || output == null
          || !output.getFileSystem(context.getConfiguration()).exists(output.suffix("/_SUCCESS"))) {
        throw missing;
      }
    }
  }
}
