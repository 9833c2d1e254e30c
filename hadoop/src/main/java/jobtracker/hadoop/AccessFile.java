package jobtracker.hadoop;

import com.google.gson.Gson;
import com.google.gson.JsonParseException;
import com.google.gson.annotations.SerializedName;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.hadoop.conf.Configuration;

/** A cluster's address and credentials, as access.proto describes them. */
final class AccessFile {
  String address;
  List<String> trackers = new ArrayList<>();
  String token;
  String authority;

  @SerializedName("server_name")
  String serverName;

  /** Looks for the file in the same places as the jobtracker command. */
  static AccessFile read(Configuration conf) throws IOException {
    String path = conf.getTrimmed("jobtracker.access", variable("JOBTRACKER_ACCESS", ""));
    if (path.isEmpty()) {
      String home = variable("HOME", System.getProperty("user.home"));
      path = variable("XDG_STATE_HOME", home + "/.local/state") + "/jobtracker/access.json";
    }
    AccessFile file;
    try {
      String text = new String(Files.readAllBytes(Paths.get(path)), StandardCharsets.UTF_8);
      file = new Gson().fromJson(text, AccessFile.class);
    } catch (NoSuchFileException missing) {
      throw new IOException(
          "there is no access file " + path + "; set JOBTRACKER_ACCESS or jobtracker.access");
    } catch (JsonParseException malformed) {
      // Its message might quote the token.
      file = null;
    }
    if (file == null
        || Arrays.asList(file.address, file.trackers, file.token, file.authority, file.serverName)
            .contains(null)) {
      throw new IOException(path + " is no access file; ask the tracker's admin for one");
    }
    file.address = conf.getTrimmed("jobtracker.tracker", file.address);
    return file;
  }

  private static String variable(String name, String fallback) {
    String value = System.getenv(name);
    return value == null || value.isEmpty() ? fallback : value;
  }
}
