package marfil;

import java.io.Closeable;
import java.io.EOFException;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.BlockLocation;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileAlreadyExistsException;
import org.apache.hadoop.fs.FileContext;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Options;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RemoteIterator;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.client.HdfsDataInputStream;
import org.apache.hadoop.io.IOUtils;

/** Lends Hadoop's file systems to Go. See link/files.go. */
final class FileService implements Link.Handler, Closeable {
  private static final int LIST_PAGE = 1000;

  private final Link link;
  private final Configuration conf;
  private final Map<Long, Object> handles = new HashMap<>();
  private final Map<FileSystem, Path> used = new HashMap<>();
  private long lastHandle;

  FileService(Link link, Configuration conf) {
    this.link = link;
    this.conf = conf;
  }

  /** Returns a path on each file system that Go has used, for which tasks will need tokens. */
  Path[] used() {
    return used.values().toArray(new Path[0]);
  }

  @Override
  public void handle(Link.Op op) throws IOException {
    switch (op) {
      case LIST_NEXT: listNext(link.number()); break;
      case READ: read((FSDataInputStream) handles.get(link.number()), link.number(), (int) link.number()); break;
      case WRITE: write((FSDataOutputStream) handles.get(link.number()), link.view()); break;
      case SYNC: sync((FSDataOutputStream) handles.get(link.number())); break;
      case CLOSE: ((Closeable) handles.remove(link.number())).close(); break;
      default:
        Path path = new Path(link.string());
        FileSystem fs = path.getFileSystem(conf);
        used.put(fs, path);
        handlePath(op, fs, path);
    }
  }

  private void handlePath(Link.Op op, FileSystem fs, Path path) throws IOException {
    switch (op) {
      case STAT: describe(fs.getFileStatus(path)); break;
      case LIST: list(fs, path); break;
      case HOSTS: hosts(fs.getFileBlockLocations(path, link.number(), link.number())); break;
      case QUALIFY: link.put(fs.makeQualified(path).toString()); break;
      case RESOLVE: link.put(fs.resolvePath(path).toString()); break;
      case OPEN: open(fs, path); break;
      case CREATE: keep(fs.create(path, false)); break;
      case RENAME: rename(fs, path, new Path(link.string())); break;
      case REMOVE:
      case PRUNE:
        if (!fs.delete(path, op == Link.Op.REMOVE) && fs.exists(path)) {
          throw new IOException("the file system refused");
        }
        break;
      case LOCK: keep(lock(fs, path)); break;
      default: throw new IOException("unexpected request " + op);
    }
  }

  private void keep(Object resource) throws IOException {
    handles.put(++lastHandle, resource);
    link.put(lastHandle);
  }

  private void open(FileSystem fs, Path path) throws IOException {
    FSDataInputStream file = fs.open(path);
    link.put(file instanceof HdfsDataInputStream ? ((HdfsDataInputStream) file).getVisibleLength() : fs.getFileStatus(path).getLen());
    keep(file);
  }

  /** Only the datanodes know how much has been flushed to a file that is open for writing. */
  private long length(FileStatus file) {
    try {
      FileSystem fs = file.getPath().getFileSystem(conf);
      if (file.isFile() && fs instanceof DistributedFileSystem && !((DistributedFileSystem) fs).isFileClosed(file.getPath())) {
        try (HdfsDataInputStream open = (HdfsDataInputStream) fs.open(file.getPath())) {
          return open.getVisibleLength();
        }
      }
    } catch (IOException unreadable) {
      // Opening it will fail too.
    }
    return file.getLen();
  }

  private void describe(FileStatus file) throws IOException {
    link.put(length(file)).put(file.isDirectory() ? 1 : 0).put(file.getBlockSize());
    link.put(file.getModificationTime()).put(identity(file));
  }

  /** Returns HDFS's inode number or an object's tag, where this version of Hadoop tells them. */
  private static String identity(FileStatus file) {
    for (String getter : new String[] {"getFileId", "getEtag"}) {
      try {
        return Objects.toString(file.getClass().getMethod(getter).invoke(file), "").replace("\"", "");
      } catch (ReflectiveOperationException absent) {
        continue;
      }
    }
    return "";
  }

  private void list(FileSystem fs, Path dir) throws IOException {
    if (!fs.getFileStatus(dir).isDirectory()) {
      throw new IOException("not a directory");
    }
    keep(fs.listStatusIterator(dir));
  }

  private void listNext(long handle) throws IOException {
    RemoteIterator<?> entries = (RemoteIterator<?>) handles.get(handle);
    if (!entries.hasNext()) {
      handles.remove(handle);
    }
    for (int i = 0; i < LIST_PAGE && entries.hasNext(); i++) {
      FileStatus entry = (FileStatus) entries.next();
      link.put(entry.getPath().getName());
      describe(entry);
    }
  }

  private void hosts(BlockLocation[] blocks) throws IOException {
    for (BlockLocation block : blocks) {
      for (String host : block.getHosts()) {
        link.put(host).put(block.getOffset()).put(block.getLength());
      }
    }
  }

  /** Seeks only when it must: a positioned read on HDFS opens a new connection each time. */
  private void read(FSDataInputStream file, long offset, int length) throws IOException {
    if (file.getPos() != offset) {
      file.seek(offset);
    }
    try {
      link.put(file, length);
    } catch (EOFException early) {
      throw new IOException("the file has become shorter since it was opened");
    }
  }

  private static void write(FSDataOutputStream file, ByteBuffer data) throws IOException {
    file.write(data.array(), data.position(), data.remaining());
  }

  private static void sync(FSDataOutputStream file) throws IOException {
    if (file.hasCapability("hsync")) {
      file.hsync();
    }
  }

  /** FileSystem.rename would move a folder into one that exists; FileContext refuses, atomically. */
  private void rename(FileSystem fs, Path from, Path to) throws IOException {
    if (isHdfs(fs) || fs.getUri().getScheme().equals("viewfs")) {
      FileContext.getFileContext(fs.getUri(), conf).rename(fs.makeQualified(from), fs.makeQualified(to), Options.Rename.NONE);
    } else if (!fs.exists(from)) {
      throw new FileNotFoundException("no such file or directory");
    } else if (fs.exists(to)) {
      throw new FileAlreadyExistsException(to + " already exists");
    } else if (!fs.rename(from, to)) {
      throw new IOException("the file system refused");
    }
  }

  /** HDFS lets one client at a time hold a file open for writing, for as long as it lives. */
  private static FSDataOutputStream lock(FileSystem fs, Path path) throws IOException {
    if (!isHdfs(fs)) {
      throw new UnsupportedOperationException("only HDFS has locks");
    }
    if (!fs.exists(path)) {
      return fs.create(path, false);
    }
    try {
      return fs.append(path);
    } catch (IOException held) {
      throw new Link.LockedException();
    }
  }

  private static boolean isHdfs(FileSystem fs) {
    return fs.getUri().getScheme().equals("hdfs");
  }

  @Override
  public void close() {
    List<Object> open = new ArrayList<>(handles.values());
    handles.clear();
    for (Object resource : open) {
      if (resource instanceof Closeable) {
        IOUtils.closeStream((Closeable) resource);
      }
    }
  }
}
