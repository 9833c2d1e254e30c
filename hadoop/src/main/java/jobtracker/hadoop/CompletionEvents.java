package jobtracker.hadoop;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import jobtracker.v1.AttemptState;
import jobtracker.v1.Task;
import org.apache.hadoop.mapreduce.TaskCompletionEvent;

/**
 * A job's ended attempts, in an order that does not change, as Hadoop's client pages through them.
 *
 * <p>Listing a large job's tasks every second would burden the tracker. The client prints only
 * failures, so they are listed again only when there is a new one, or the job has ended.
 */
final class CompletionEvents {
  private final List<TaskCompletionEvent> events = new ArrayList<>();
  private final Set<String> seen = new HashSet<>();
  private long listedAt = -1;

  /** Returns true once for each change that calls for a new listing. */
  synchronized boolean isStale(jobtracker.v1.JobStatus job) {
    long version = job.getFinishTimeMs();
    for (jobtracker.v1.Counter counter : job.getCountersList()) {
      if (counter.getName().startsWith("NUM_FAILED_")) {
        version += counter.getValue();
      }
    }
    boolean isStale = version != listedAt;
    listedAt = version;
    return isStale;
  }

  synchronized void add(List<Task> tasks) {
    // Once the job has ended the client reads only one more page, so failures go first.
    tasks.stream()
        .flatMap(task -> task.getAttemptsList().stream())
        .filter(attempt -> attempt.getFinishTimeMs() > 0 && seen.add(attempt.getAttemptId()))
        .sorted(Comparator.comparing(a -> a.getState() != AttemptState.ATTEMPT_STATE_FAILED))
        .forEachOrdered(attempt -> events.add(Views.eventOf(attempt, events.size())));
  }

  synchronized TaskCompletionEvent[] page(int from, int size) {
    return events.stream().skip(from).limit(size).toArray(TaskCompletionEvent[]::new);
  }
}
