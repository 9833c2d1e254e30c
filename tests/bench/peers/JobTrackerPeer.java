package org.apache.hadoop.mapred;

import java.io.DataInputStream;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import javax.net.SocketFactory;
import org.apache.hadoop.io.WritableUtils;
import org.apache.hadoop.ipc.RPC;
import org.apache.hadoop.net.DNSToSwitchMapping;
import org.apache.hadoop.security.Credentials;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.log4j.Level;
import org.apache.log4j.Logger;

/**
 * Drives Hadoop 1's JobTracker, and prints a line of JSON for each job. Arguments: build, direct or
 * rpc; the number of workers; and a staging directory for each job.
 */
public final class JobTrackerPeer {
  private static final int SLOTS = 8;
  private static final int CONNECTIONS = 8;

  /** As RackName in workload.h. */
  public static final class Racks implements DNSToSwitchMapping {
    @Override
    public List<String> resolve(List<String> hosts) {
      return hosts.stream()
          .map(host -> "/rack" + Integer.parseInt(host.substring("node".length())) / 40)
          .collect(Collectors.toList());
    }
  }

  /** Its tasks finish by its next heartbeat. */
  private static final class Imitation {
    private final String host;
    private List<TaskStatus> results = new ArrayList<>();
    private short responseId = -1;

    Imitation(int number) {
      host = "node" + number;
    }

    int beat(InterTrackerProtocol tracker) throws IOException {
      String name = "tracker_" + host + ":1";
      TaskTrackerStatus status = new TaskTrackerStatus(name, host, 1, results, 0, 0, SLOTS, 0);
      HeartbeatResponse answer = tracker.heartbeat(status, false, responseId < 0, true, responseId);
      responseId = answer.getResponseId();
      results = new ArrayList<>();
      if (answer.getActions() == null) {
        return 0;
      }
      int maps = 0;
      for (TaskTrackerAction action : answer.getActions()) {
        if (action instanceof LaunchTaskAction) {
          Task task = ((LaunchTaskAction) action).getTask();
          maps += task.isJobSetupTask() || task.isJobCleanupTask() ? 0 : 1;
          results.add(
              TaskStatus.createTaskStatus(
                  task.isMapTask(), task.getTaskID(), 1, 1, TaskStatus.State.SUCCEEDED, "", "",
                  name, TaskStatus.Phase.MAP, new Counters()));
        }
      }
      return maps;
    }
  }

  private static JobTracker start() throws Exception {
    JobConf conf = new JobConf();
    conf.set("mapred.job.tracker", "127.0.0.1:0");
    conf.set("mapred.job.tracker.http.address", "127.0.0.1:0");
    conf.set("hadoop.tmp.dir", System.getProperty("user.dir"));
    conf.set("topology.node.switch.mapping.impl", Racks.class.getName());
    conf.setLong("mapreduce.jobtracker.split.metainfo.maxsize", -1);
    JobTracker tracker = JobTracker.startTracker(conf);
    Runnable service =
        () -> {
          try {
            tracker.offerService();
          } catch (IOException | InterruptedException failure) {
            throw new IllegalStateException(failure);
          }
        };
    new Thread(service).start();
    while (tracker.getClusterStatus().getJobTrackerState() != JobTracker.State.RUNNING) {
      Thread.sleep(10);
    }
    return tracker;
  }

  private static JobInProgress submit(JobTracker tracker, String directory) throws Exception {
    JobConf job = new JobConf();
    job.setUser(System.getProperty("user.name"));
    try (DataInputStream in =
        new DataInputStream(new FileInputStream(directory + "/job.splitmetainfo"))) {
      in.skipBytes("META-SPL".length() + 1);
      job.setNumMapTasks(WritableUtils.readVInt(in));
    }
    job.setNumReduceTasks(0);
    job.setSpeculativeExecution(false);
    job.setLong("mapreduce.jobtracker.split.metainfo.maxsize", -1);
    try (OutputStream out = new FileOutputStream(directory + "/job.xml")) {
      job.writeXml(out);
    }
    JobID id = tracker.getNewJobId();
    tracker.submitJob(id, directory, new Credentials());
    while (!tracker.getJob(id).inited()) {
      Thread.sleep(1);
    }
    return tracker.getJob(id);
  }

  private static void assign(
      List<InterTrackerProtocol> ways, Imitation[] workers, AtomicInteger left) throws Exception {
    List<Thread> threads = new ArrayList<>();
    for (InterTrackerProtocol way : ways) {
      int first = threads.size();
      Runnable beats =
          () -> {
            for (int i = first; left.get() > 0; i = (i + ways.size()) % workers.length) {
              try {
                left.addAndGet(-workers[i].beat(way));
              } catch (IOException failure) {
                throw new IllegalStateException(failure);
              }
            }
          };
      threads.add(new Thread(beats));
    }
    threads.forEach(Thread::start);
    for (Thread thread : threads) {
      thread.join();
    }
  }

  private static long usedHeap() {
    System.gc();
    return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
  }

  /** See the class. */
  public static void main(String[] arguments) throws Exception {
    Thread.setDefaultUncaughtExceptionHandler(
        (thread, failure) -> {
          failure.printStackTrace();
          Runtime.getRuntime().halt(1);
        });
    Logger.getRootLogger().setLevel(Level.WARN);
    JobTracker tracker = start();
    List<InterTrackerProtocol> ways = new ArrayList<>();
    while (arguments[0].equals("rpc") && ways.size() < CONNECTIONS) {
      // Hadoop shares a connection among the callers of one user.
      ways.add(
          (InterTrackerProtocol)
              RPC.getProxy(
                  InterTrackerProtocol.class, InterTrackerProtocol.versionID,
                  new InetSocketAddress("127.0.0.1", tracker.getTrackerPort()),
                  UserGroupInformation.createRemoteUser("worker"),
                  new JobConf(), SocketFactory.getDefault()));
    }
    if (arguments[0].equals("direct")) {
      ways.add(tracker);
    }
    Imitation[] workers = new Imitation[Integer.parseInt(arguments[1])];
    for (int i = 0; i < workers.length; i++) {
      workers[i] = new Imitation(i);
      workers[i].beat(tracker);
    }
    for (int i = 2; i < arguments.length; i++) {
      final long heapBefore = usedHeap();
      final long start = System.nanoTime();
      JobInProgress job = submit(tracker, arguments[i]);
      final long built = System.nanoTime();
      final long heap = usedHeap() - heapBefore;
      final long assigning = System.nanoTime();
      assign(ways, workers, new AtomicInteger(job.desiredMaps()));
      System.out.printf(
          "{\"build_seconds\": %s, \"bytes\": %s, \"assign_seconds\": %s}%n",
          (built - start) / 1e9, heap, (System.nanoTime() - assigning) / 1e9);
    }
    Runtime.getRuntime().halt(0);
  }
}
