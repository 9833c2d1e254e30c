package jobtracker.hadoop;

import com.google.common.base.Throwables;
import java.io.File;
import java.io.IOException;
import java.security.PrivilegedExceptionAction;
import java.util.Arrays;
import java.util.List;
import jobtracker.jvm.Event;
import jobtracker.jvm.Order;
import jobtracker.v1.Launch;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapred.Counters;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.JobtrackerAttempt;
import org.apache.hadoop.mapreduce.MRConfig;
import org.apache.hadoop.mapreduce.MRJobConfig;
import org.apache.hadoop.security.UserGroupInformation;

/** The program that a worker runs for a Java job. It takes one order after another. */
public final class TaskMain {
  private static final int MAX_FRAMES = 12;

  private final WorkerChannel worker;
  // These two are set by the first attempt. A JVM serves only one job.
  private JobConf job;
  private UserGroupInformation user;

  private TaskMain(WorkerChannel worker) {
    this.worker = worker;
  }

  /** Takes no arguments. */
  public static void main(String[] arguments) throws IOException {
    WorkerChannel worker = new WorkerChannel();
    try {
      TaskMain main = new TaskMain(worker);
      for (Order order = worker.receive(); order != null; order = worker.receive()) {
        worker.send(Event.newBuilder().setResult(main.obey(order)));
      }
    } catch (Throwable thrown) {
      thrown.printStackTrace();
      worker.fail(describe(thrown));
    }
    // The job's code may have left threads behind.
    Runtime.getRuntime().halt(0);
  }

  static UserGroupInformation userOf(JobConf job) {
    return UserGroupInformation.createRemoteUser(job.get(MRJobConfig.USER_NAME, "jobtracker"));
  }

  private Event.Result.Builder obey(Order order) throws Exception {
    Event.Result.Builder result = Event.Result.newBuilder();
    if (order.hasLocalize()) {
      return result.setLocalized(new Localizer(order.getLocalize()).run());
    }
    if (!order.hasRun()) {
      // This needs Hadoop's own dependencies too.
      new JobConf().size();
      return result;
    }
    if (job == null) {
      job = new JobConf(new Path(new File("job.xml").toURI()));
      user = userOf(job);
    }
    Counters counters = user.doAs((PrivilegedExceptionAction<Counters>) () -> run(order.getRun()));
    for (Counters.Group group : counters) {
      for (Counters.Counter counter : group) {
        result
            .addCountersBuilder()
            .setGroup(group.getName())
            .setName(counter.getName())
            .setValue(counter.getValue());
      }
    }
    return result;
  }

  private Counters run(Order.Run run) throws Exception {
    JobConf conf = new JobConf(job);
    conf.set(MRConfig.LOCAL_DIR, run.getDirectory());
    conf.set(MRJobConfig.JOB_LOCAL_DIR, run.getDirectory());
    FileSystem.clearStatistics();
    // On the local disk, relative paths must go on leading to the distributed cache.
    FileSystem defaultFs = FileSystem.get(conf);
    if (!CacheEntry.isLocal(defaultFs.getWorkingDirectory())) {
      defaultFs.setWorkingDirectory(conf.getWorkingDirectory());
    }

    Launch.Kind kind = run.getLaunch().getKind();
    if (kind == Launch.Kind.KIND_MAP || kind == Launch.Kind.KIND_REDUCE) {
      return new JobtrackerAttempt(conf, run, worker).run();
    }
    JobSteps.run(conf, run.getLaunch());
    return new Counters();
  }

  /** A failure's message is cut at 4 KiB, and the causes at its end matter most. */
  private static String describe(Throwable thrown) {
    StringBuilder text = new StringBuilder("Error: ");
    List<Throwable> chain = Throwables.getCausalChain(thrown);
    for (Throwable link : chain) {
      text.append(link == thrown ? "" : "\nCaused by: ").append(link);
      Arrays.stream(link.getStackTrace())
          .limit(link.getCause() == null ? MAX_FRAMES : MAX_FRAMES / chain.size())
          .forEach(frame -> text.append("\n\tat ").append(frame));
    }
    return text.toString();
  }
}
