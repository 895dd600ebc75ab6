package marfil;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import org.apache.hadoop.io.BytesWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.Reducer;
import org.apache.hadoop.mapreduce.TaskInputOutputContext;

/** Runs one task attempt in the job's binary, and serves its requests. See task.go. */
final class GoProcess {
  /** The name of the job's arguments among its credentials. */
  static final Text ARGUMENTS = new Text("marfil.arguments");

  /** Moves the link to descriptors 3 and 4, so that whatever the job prints goes to the log. */
  private static final String LAUNCH = "exec ./marfil-job 3<&0 4>&1 1>&2 </dev/null";

  private static final int KEPT_LOG = 4096;

  /** Runs a map task. */
  public static final class GoMapper extends Mapper<Object, Object, BytesWritable, BytesWritable> {
    @Override
    public void run(Context context) throws IOException, InterruptedException {
      Formats.Split split = (Formats.Split) context.getInputSplit();
      new GoProcess(context, split).run();
    }
  }

  /** Runs a reduce task. */
  public static final class GoReducer extends Reducer<BytesWritable, BytesWritable, BytesWritable, BytesWritable> {
    @Override
    public void run(Context context) throws IOException, InterruptedException {
      new GoProcess(context, null).run();
    }
  }

  /** Ends an attempt with Go's own words, between marks that the submitter looks for. */
  private static final class Failure extends IOException {
    private static final long serialVersionUID = 1;

    Failure(String message) {
      super("<marfil>" + Link.clip(message) + "</marfil>");
      setStackTrace(new StackTraceElement[0]);
    }
  }

  private final TaskInputOutputContext<?, ?, BytesWritable, BytesWritable> context;
  private final Formats.Split split; // null in a reduce task
  private final BytesWritable key = new BytesWritable();
  private final BytesWritable value = new BytesWritable();
  private final StringBuffer log = new StringBuffer();
  private Link link;
  private FileService files;
  private boolean done;
  private String failure;

  private GoProcess(TaskInputOutputContext<?, ?, BytesWritable, BytesWritable> context, Formats.Split split) {
    this.context = context;
    this.split = split;
  }

  /** An attempt succeeds only if Go says that it is done and then exits with status 0. */
  private void run() throws IOException, InterruptedException {
    Process process = start();
    try {
      Thread logger = new Thread(() -> copyLog(process.getErrorStream()));
      logger.setDaemon(true);
      logger.start();
      link = new Link(process.getInputStream(), process.getOutputStream());
      files = new FileService(link, context.getConfiguration());
      link.serve(this::handle);
      int status = process.waitFor();
      logger.join(2000); // A child of the job may still hold the pipe.
      files.close();
      if (failure != null) {
        throw new Failure(failure);
      }
      if (status != 0 || !done) {
        throw new Failure("the job's process ended with status " + status + " before its task was done\n" + log);
      }
    } finally {
      process.destroyForcibly();
    }
  }

  private Process start() throws IOException {
    ProcessBuilder builder = new ProcessBuilder("/bin/sh", "-c", LAUNCH);
    builder.environment().put("MARFIL_YARN_TASK", "1");
    builder.environment().put("MARFIL_YARN_ATTEMPT", context.getTaskAttemptID().toString());
    builder.environment().put("TMPDIR", new File(System.getProperty("java.io.tmpdir")).getAbsolutePath());
    return builder.start();
  }

  /** Keeps the end of the log, but the start of a crash report, which says what happened. */
  private void copyLog(InputStream stderr) {
    byte[] buffer = new byte[KEPT_LOG];
    try {
      boolean crashed = false;
      for (int n; (n = stderr.read(buffer)) >= 0; ) {
        System.err.write(buffer, 0, n);
        if (crashed && log.length() >= KEPT_LOG) {
          continue;
        }
        log.append(new String(buffer, 0, n, StandardCharsets.UTF_8));
        int crash = Math.max(("\n" + log).indexOf("\npanic: "), ("\n" + log).indexOf("\nfatal error: "));
        crashed = crash >= 0;
        log.delete(0, crashed ? crash : Math.max(0, log.length() - KEPT_LOG));
      }
    } catch (IOException closed) {
      // The process was destroyed.
    }
  }

  private void handle(Link.Op op) throws IOException, InterruptedException {
    context.progress(); // Go is silent while its work does not advance.
    switch (op) {
      case BEGIN: begin(); break;
      case EMIT:
        context.write(fill(key, link.view()), fill(value, link.view()));
        break;
      case RECEIVE: receive(); break;
      case PROGRESS: progress(); break;
      case ALIVE: break;
      case DONE: done = true; break;
      case FAIL: failure = link.string(); break;
      default: files.handle(op);
    }
  }

  private static BytesWritable fill(BytesWritable target, ByteBuffer data) {
    target.set(data.array(), data.position(), data.remaining());
    return target;
  }

  /** Hadoop 2 lacks the class that Hadoop 3's committers have in common. */
  private String workPath() throws IOException {
    Object committer = context.getOutputCommitter();
    try {
      return committer.getClass().getMethod("getWorkPath").invoke(committer).toString();
    } catch (ReflectiveOperationException e) {
      throw new IOException("the output's committer has no work folder", e);
    }
  }

  private void begin() throws IOException {
    link.put(context.getCredentials().getSecretKey(ARGUMENTS))
        .put(context.getTaskAttemptID().toString())
        .put(workPath())
        .put(split == null ? context.getTaskAttemptID().getTaskID().getId() : -1)
        .put(split == null ? new byte[0] : split.data);
  }

  /** Replies with the next piece of the shuffle, or with nothing at its end. */
  private void receive() throws IOException, InterruptedException {
    if (context.nextKeyValue()) {
      BytesWritable k = (BytesWritable) context.getCurrentKey();
      BytesWritable v = (BytesWritable) context.getCurrentValue();
      link.put(k.getBytes(), k.getLength()).put(v.getBytes(), v.getLength());
    }
  }

  private void progress() throws IOException, InterruptedException {
    float fraction = link.number() / 1e6f;
    if (split != null) {
      split.progress = fraction;
      context.nextKeyValue(); // This is when Hadoop asks a reader for its progress.
    }
    while (link.more()) {
      context.getCounter(Submitter.COUNTERS, link.string()).setValue(link.number());
    }
  }
}
