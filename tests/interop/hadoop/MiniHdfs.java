import java.io.BufferedReader;
import java.io.File;
import java.io.FileOutputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.hdfs.MiniDFSNNTopology;

/**
 * A real HDFS on loopback: two NameNodes, of which the second is active, and three DataNodes. It
 * writes core-site.xml into the directory that it is given and prints "ready". Each line that it
 * then reads makes it fail over and print "ready" again.
 */
public final class MiniHdfs {
  private static final String SERVICE = "minidfs-ns";
  // libcurl takes any such name for loopback.
  private static final String[] HOSTS = {"dn1.localhost", "dn2.localhost", "dn3.localhost"};

  /** Runs until its input ends. */
  public static void main(String[] arguments) throws Exception {
    Configuration conf = new Configuration();
    Configuration site = new Configuration(false);
    for (Configuration each : new Configuration[] {conf, site}) {
      each.set(
          "dfs.client.failover.proxy.provider." + SERVICE,
          "org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider");
      each.setInt("dfs.blocksize", 1 << 20);
      each.setInt("dfs.replication", 1);
    }
    conf.setInt("dfs.ls.limit", 3);
    conf.setInt("dfs.heartbeat.interval", 1);
    MiniDFSCluster cluster =
        new MiniDFSCluster.Builder(conf, new File(arguments[0], "data"))
            .nnTopology(MiniDFSNNTopology.simpleHATopology())
            .numDataNodes(HOSTS.length)
            .hosts(HOSTS)
            .build();

    site.set("fs.defaultFS", "hdfs://" + SERVICE);
    site.set("dfs.nameservices", SERVICE);
    site.set("dfs.ha.namenodes." + SERVICE, "nn1,nn2");
    for (int i = 0; i < 2; i++) {
      String ending = SERVICE + ".nn" + (i + 1);
      site.set("dfs.namenode.rpc-address." + ending, "127.0.0.1:" + cluster.getNameNodePort(i));
      site.set(
          "dfs.namenode.http-address." + ending,
          "127.0.0.1:" + cluster.getNameNode(i).getHttpAddress().getPort());
    }
    try (OutputStream out = new FileOutputStream(new File(arguments[0], "core-site.xml"))) {
      site.writeXml(out);
    }

    BufferedReader in =
        new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    int active = 0;
    do {
      cluster.transitionToStandby(active);
      active = 1 - active;
      cluster.transitionToActive(active);
      System.out.println("ready");
    } while (in.readLine() != null);
    Runtime.getRuntime().halt(0);
  }
}
