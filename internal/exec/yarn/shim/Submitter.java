package marfil;

import java.io.File;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.BytesWritable;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.Counter;
import org.apache.hadoop.mapreduce.Counters;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.JobCounter;
import org.apache.hadoop.mapreduce.JobStatus;
import org.apache.hadoop.mapreduce.TaskCompletionEvent;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.mapreduce.security.TokenCache;
import org.apache.hadoop.yarn.api.records.NodeReport;
import org.apache.hadoop.yarn.api.records.NodeState;
import org.apache.hadoop.yarn.client.api.YarnClient;

/** Submits and watches jobs for the Go process that started it. See client.go. */
public final class Submitter {
  /** The group of Go's counters. */
  static final String COUNTERS = "marfil";

  private static final int EVENT_PAGE = 1000;

  /** Adding up counters costs the application master a walk over all tasks. */
  private static final long COUNT_EVERY = TimeUnit.SECONDS.toNanos(30);

  private final Configuration conf = new JobConf();
  private final Link link;
  private final FileService files;
  private Job job; // null unless one may be running
  private int eventsSeen;
  private long countedAt;

  private Submitter(Link link) {
    this.link = link;
    files = new FileService(link, conf);
  }

  /** Serves the link on descriptors 3 and 4. A job does not outlive the Go process. */
  public static void main(String[] args) throws Exception {
    Submitter submitter = new Submitter(new Link(new FileInputStream("/dev/fd/3"), new FileOutputStream("/dev/fd/4")));
    try {
      submitter.link.serve(submitter::handle);
    } finally {
      submitter.kill();
      submitter.files.close();
    }
    System.exit(0);
  }

  private void handle(Link.Op op) throws Exception {
    switch (op) {
      case PLATFORM: link.put(System.getProperty("os.name")).put(System.getProperty("os.arch")); break;
      case ROOM: link.put(room(link.number())); break;
      case GET: link.put(conf.getTrimmed(link.string())); break;
      case SET: conf.set(link.string(), link.string()); break;
      case SPLIT: addSplit(); break;
      case SUBMIT: submit(); break;
      case STATUS: status(); break;
      case DIAGNOSE: diagnose(); break;
      case KILL: kill(); break;
      default: files.handle(op);
    }
  }

  private long room(long containerSize) throws Exception {
    try (YarnClient yarn = YarnClient.createYarnClient()) {
      yarn.init(conf);
      yarn.start();
      long containers = 0;
      for (NodeReport node : yarn.getNodeReports(NodeState.RUNNING)) {
        containers += node.getCapability().getMemorySize() / containerSize;
      }
      return containers;
    }
  }

  private void addSplit() {
    Formats.Split split = new Formats.Split();
    split.data = link.bytes();
    split.length = link.number();
    split.hosts = link.strings();
    Formats.Input.PLANNED.add(split);
  }

  private void submit() throws Exception {
    Job next = Job.getInstance(conf);
    Configuration settings = next.getConfiguration();
    next.getCredentials().addSecretKey(GoProcess.ARGUMENTS, link.bytes());
    next.setNumReduceTasks((int) link.number());
    FileOutputFormat.setOutputPath(next, new Path(link.string()));
    // This is what "hadoop jar -files" sets.
    String shipped = new File(link.string()).toURI() + "," + new File(link.string()).toURI();
    settings.set("tmpfiles", settings.get("tmpfiles") == null ? shipped : shipped + "," + settings.get("tmpfiles"));
    while (link.more()) {
      settings.set(link.string(), link.string());
    }

    next.setJarByClass(Submitter.class);
    next.setInputFormatClass(Formats.Input.class);
    next.setMapperClass(GoProcess.GoMapper.class);
    next.setMapOutputKeyClass(BytesWritable.class);
    next.setMapOutputValueClass(BytesWritable.class);
    next.setPartitionerClass(Formats.KeyPrefix.class);
    next.setReducerClass(GoProcess.GoReducer.class);
    next.setOutputFormatClass(Formats.Output.class);
    TokenCache.obtainTokensForNamenodes(next.getCredentials(), files.used(), settings);
    try {
      next.submit();
    } finally {
      Formats.Input.PLANNED.clear();
    }
    job = next;
    eventsSeen = 0;
    countedAt = System.nanoTime();
    link.put(job.getJobID().toString()).put(job.getTrackingURL());
  }

  private void status() throws IOException, InterruptedException {
    JobStatus status = job.getStatus();
    link.put(status.getState().name()).put(status.getFailureInfo());
    link.put((long) (status.getMapProgress() * 1e6)).put((long) (status.getReduceProgress() * 1e6));
    if (!status.isJobComplete() && System.nanoTime() - countedAt < COUNT_EVERY) {
      return;
    }
    countedAt = System.nanoTime();
    Counters counters;
    try {
      counters = job.getCounters();
    } catch (IOException unreachable) {
      return; // The job's true counters do not come this way.
    }
    if (counters == null) {
      return;
    }
    for (Counter counter : counters.getGroup(COUNTERS)) {
      link.put(counter.getName()).put(counter.getValue());
    }
    for (Counter counter : counters.getGroup(JobCounter.class.getName())) {
      link.put(counter.getName()).put(counter.getValue());
    }
  }

  /** Replies with the next attempt that has failed and its diagnostics, or with nothing. */
  private void diagnose() throws IOException, InterruptedException {
    for (TaskCompletionEvent[] page; (page = job.getTaskCompletionEvents(eventsSeen, EVENT_PAGE)).length > 0; ) {
      for (TaskCompletionEvent event : page) {
        eventsSeen++;
        if (event.getStatus() == TaskCompletionEvent.Status.FAILED || event.getStatus() == TaskCompletionEvent.Status.TIPFAILED) {
          String[] lines = job.getTaskDiagnostics(event.getTaskAttemptId());
          link.put(event.getTaskAttemptId().toString()).put(lines == null ? "" : String.join("\n", lines));
          return;
        }
      }
    }
  }

  private void kill() throws IOException {
    if (job != null && !job.isComplete()) {
      job.killJob();
    }
    job = null;
  }
}
