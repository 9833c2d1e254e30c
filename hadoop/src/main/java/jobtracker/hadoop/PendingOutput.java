package jobtracker.hadoop;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.Arrays;
import java.util.Optional;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapred.JobContext;
import org.apache.hadoop.mapreduce.OutputCommitter;
import org.apache.hadoop.mapreduce.lib.output.FileOutputCommitter;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;

/**
 * The directory OUT/_temporary/N, where FileOutputCommitter gathers a job's files. Hadoop neither
 * notices that two jobs use it at once, nor that a worker does not see it.
 */
final class PendingOutput {
  /** The output is another job's. */
  static final class TakenException extends IOException {
    private static final long serialVersionUID = 1;

    TakenException(String message) {
      super(message);
    }
  }

  private final Path directory;
  private final FileSystem fs;
  private final Path output;
  /** Holds a directory named after the UUID of the job that is writing the output. */
  private final Path owners;

  private PendingOutput(Path directory, JobContext job) throws IOException {
    this.directory = directory;
    fs = directory.getFileSystem(job.getConfiguration());
    output = directory.getParent().getParent();
    owners = new Path(directory.getParent(), "_owner-" + directory.getName());
  }

  /** Empty unless the committer sets the job up just as FileOutputCommitter does. */
  static Optional<PendingOutput> of(OutputCommitter committer, JobContext job) throws IOException {
    Path output = FileOutputFormat.getOutputPath(job);
    Path directory = null;
    if (Committers.inherits(committer.getClass(), "setupJob", FileOutputCommitter.class)) {
      FileOutputCommitter files = (FileOutputCommitter) committer;
      directory = files.getWorkPath() == null ? null : files.getJobAttemptPath(job);
    } else if (output != null
        && Committers.inherits(
            committer.getClass(), "setupJob", org.apache.hadoop.mapred.FileOutputCommitter.class)) {
      directory = FileOutputCommitter.getJobAttemptPath(job, output);
    }
    return directory == null ? Optional.empty() : Optional.of(new PendingOutput(directory, job));
  }

  /** Its path if it is missing, and otherwise empty. */
  String missing() throws IOException {
    return fs.exists(directory) ? "" : directory.toString();
  }

  boolean outputExists() throws IOException {
    return fs.exists(output);
  }

  boolean hasSuccessMarker() throws IOException {
    return fs.exists(new Path(output, FileOutputCommitter.SUCCEEDED_FILE_NAME));
  }

  /** Marks the output as this job's. If two jobs do this at once, at least one throws. */
  void claim(String uuid, boolean mustBeNew) throws IOException {
    if (mustBeNew && hasSuccessMarker()) {
      throw new TakenException("the output " + output + " already exists");
    }
    if (uuid.isEmpty()) {
      return;
    }
    fs.mkdirs(new Path(owners, uuid));
    if (isAnotherJobs(uuid)) {
      release(uuid);
      throw new TakenException(
          "another job is writing to " + output + "; if none is, remove " + directory.getParent());
    }
  }

  /** Removes the mark, which would stay if the committer is set to skip its clean-up. */
  void release(String uuid) throws IOException {
    if (!uuid.isEmpty()) {
      fs.delete(new Path(owners, uuid), true);
    }
  }

  boolean isAnotherJobs(String uuid) throws IOException {
    try {
      return Arrays.stream(fs.listStatus(owners))
          .anyMatch(owner -> !owner.getPath().getName().equals(uuid));
    } catch (FileNotFoundException unclaimed) {
      return false;
    }
  }
}
