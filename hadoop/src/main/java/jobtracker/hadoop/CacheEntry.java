package jobtracker.hadoop;

import java.io.IOException;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;

/** A file, directory or archive of the distributed cache, as job.xml lists it. */
final class CacheEntry {
  /** Qualified. For a wildcard, this is the directory. */
  final Path path;

  final String linkName;
  final boolean isWildcard;

  private CacheEntry(Path listed, String fragment, Configuration conf) throws IOException {
    isWildcard = listed.getName().equals("*");
    path = listed.getFileSystem(conf).makeQualified(isWildcard ? listed.getParent() : listed);
    linkName = fragment == null ? path.getName() : fragment;
  }

  /** For a key whose value is URIs, each of which may end in "#" and a link name. */
  static List<CacheEntry> ofUris(Configuration conf, String key) throws IOException {
    List<CacheEntry> entries = new ArrayList<>();
    for (String text : conf.getTrimmedStringCollection(key)) {
      URI uri = URI.create(text);
      Path listed = new Path(uri.getScheme(), uri.getAuthority(), uri.getPath());
      entries.add(new CacheEntry(listed, uri.getFragment(), conf));
    }
    return entries;
  }

  static CacheEntry ofPath(Configuration conf, String path) throws IOException {
    return new CacheEntry(new Path(path), null, conf);
  }

  /** As ShippedFile.origin. */
  static String originOf(Path qualified) {
    return isLocal(qualified) ? qualified.toUri().getPath() : qualified.toString();
  }

  static boolean isLocal(Path qualified) {
    return "file".equals(qualified.toUri().getScheme());
  }
}
