package marfil;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.io.BytesWritable;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.mapreduce.InputFormat;
import org.apache.hadoop.mapreduce.InputSplit;
import org.apache.hadoop.mapreduce.JobContext;
import org.apache.hadoop.mapreduce.Partitioner;
import org.apache.hadoop.mapreduce.RecordReader;
import org.apache.hadoop.mapreduce.RecordWriter;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.mapreduce.lib.output.NullOutputFormat;

/** The classes that MapReduce insists on. Go does their real work. */
final class Formats {
  private Formats() {}

  /** A split that Go planned, and only Go understands. */
  public static final class Split extends InputSplit implements Writable {
    byte[] data;
    long length;
    String[] hosts = {};
    volatile float progress;

    @Override
    public long getLength() {
      return length;
    }

    @Override
    public String[] getLocations() {
      return hosts;
    }

    @Override
    public void write(DataOutput out) throws IOException {
      out.writeInt(data.length);
      out.write(data);
    }

    @Override
    public void readFields(DataInput in) throws IOException {
      data = new byte[in.readInt()];
      in.readFully(data);
    }
  }

  /** Hands Hadoop the planned splits. Its reader has no records, and only reports progress. */
  public static final class Input extends InputFormat<Object, Object> {
    /** Filled by the submitter, in whose JVM getSplits runs. */
    static final List<InputSplit> PLANNED = new ArrayList<>();

    @Override
    public List<InputSplit> getSplits(JobContext job) {
      return PLANNED;
    }

    @Override
    public RecordReader<Object, Object> createRecordReader(InputSplit split, TaskAttemptContext task) {
      return new RecordReader<Object, Object>() {
        @Override public void initialize(InputSplit s, TaskAttemptContext t) {}
        @Override public boolean nextKeyValue() { return false; }
        @Override public Object getCurrentKey() { return null; }
        @Override public Object getCurrentValue() { return null; }
        @Override public float getProgress() { return ((Split) split).progress; }
        @Override public void close() {}
      };
    }
  }

  /** Provides the committer, in whose work folder Go creates its files. */
  public static final class Output extends FileOutputFormat<Object, Object> {
    /** The folder is the job's own, and an earlier stage may have written to it. */
    @Override
    public void checkOutputSpecs(JobContext job) {}

    @Override
    public RecordWriter<Object, Object> getRecordWriter(TaskAttemptContext task) {
      return new NullOutputFormat<Object, Object>().getRecordWriter(task);
    }
  }

  /** A key starts with its partition. */
  public static final class KeyPrefix extends Partitioner<BytesWritable, BytesWritable> {
    @Override
    public int getPartition(BytesWritable key, BytesWritable value, int partitions) {
      return ByteBuffer.wrap(key.getBytes()).getInt();
    }
  }
}
