import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.ProcessBuilder.Redirect;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Collections;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;
import scala.Tuple2;

/**
 * Runs a job on two cores for each line of its standard input, and then prints "done". A job reads
 * the file "in" and writes the directory "out", with Spark's own operators.
 */
public final class SparkPeer {
  private SparkPeer() {}

  /** The jobs are "sort", "count" and "run TASKS COMMAND". */
  public static void main(String[] arguments) throws IOException {
    SparkConf settings =
        new SparkConf()
            .setMaster("local[2]")
            .setAppName("peer")
            .set("spark.ui.enabled", "false")
            .set("spark.driver.host", "127.0.0.1")
            .set("spark.log.level", "ERROR")
            .set("spark.serializer", "org.apache.spark.serializer.KryoSerializer");
    BufferedReader jobs =
        new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    try (JavaSparkContext spark = new JavaSparkContext(settings)) {
      for (String job = jobs.readLine(); job != null; job = jobs.readLine()) {
        String[] words = job.split(" ", 3);
        switch (words[0]) {
          case "sort" -> sort(spark);
          case "count" -> countWords(spark);
          default -> runTasks(spark, Integer.parseInt(words[1]), words[2]);
        }
        System.out.println("done");
      }
    }
  }

  // Each part is in order, as ours are. Ordering the parts too would cost a pass for sampling.
  private static void sort(JavaSparkContext spark) {
    spark
        .textFile("in")
        .mapToPair(line -> new Tuple2<>(line, true))
        .repartitionAndSortWithinPartitions(new org.apache.spark.HashPartitioner(2))
        .keys()
        .saveAsTextFile("out");
  }

  // This combines in the maps, which is how Spark is used.
  private static void countWords(JavaSparkContext spark) {
    spark
        .textFile("in")
        .flatMap(line -> Arrays.asList(line.split(" ")).iterator())
        .mapToPair(word -> new Tuple2<>(word, 1))
        .reduceByKey(Integer::sum, 2)
        .map(count -> String.format("%7d %s", count._2(), count._1()))
        .saveAsTextFile("out");
  }

  private static void runTasks(JavaSparkContext spark, int tasks, String command) {
    spark
        .parallelize(Collections.nCopies(tasks, command), tasks)
        .foreach(
            each -> {
              ProcessBuilder shell = new ProcessBuilder("sh", "-c", each);
              if (shell.redirectOutput(Redirect.DISCARD).start().waitFor() != 0) {
                throw new IOException("the command failed");
              }
            });
  }
}
