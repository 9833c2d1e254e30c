import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.compress.CompressionCodec;
import org.apache.hadoop.io.compress.CompressionCodecFactory;
import org.xerial.snappy.SnappyFramedOutputStream;

/** Compresses a file into a directory, with each codec that Hadoop has without native code. */
public final class WriteCodecs {
  private WriteCodecs() {}

  /** The arguments are the file and the directory. */
  public static void main(String[] arguments) throws Exception {
    byte[] text = Files.readAllBytes(Path.of(arguments[0]));
    Path directory = Path.of(arguments[1]);
    CompressionCodecFactory codecs = new CompressionCodecFactory(new Configuration());
    for (String name : new String[] {"Default", "Gzip", "BZip2", "Snappy", "Lz4"}) {
      CompressionCodec codec = codecs.getCodecByName(name);
      String suffix = codec.getDefaultExtension();
      codec.createOutputStream(Files.newOutputStream(directory.resolve("empty" + suffix))).close();
      // One large write makes a block of several chunks.
      for (int step : new int[] {100, text.length}) {
        Path file = directory.resolve("by" + step + suffix);
        try (OutputStream out = codec.createOutputStream(Files.newOutputStream(file))) {
          for (int at = 0; at < text.length; at += step) {
            out.write(text, at, Math.min(step, text.length - at));
          }
        }
      }
    }
    try (OutputStream out =
        new SnappyFramedOutputStream(Files.newOutputStream(directory.resolve("frames.sz")))) {
      out.write(text);
    }
  }
}
