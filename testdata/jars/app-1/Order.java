package com.example;

import java.io.*;
import java.util.*;
import org.apache.hadoop.io.*;

public class Order implements Writable {
  enum Status { OPEN, PAID }

  long id;
  Status status;
  List<String> items = new ArrayList<>();

  public void write(DataOutput out) throws IOException {
    out.writeLong(id);
    out.writeByte(status.ordinal());
    WritableUtils.writeVInt(out, items.size());
    for (String item : items) Text.writeString(out, item);
  }

  public void readFields(DataInput in) throws IOException {
    id = in.readLong();
    status = Status.values()[in.readByte()];
    items.clear();
    for (int n = WritableUtils.readVInt(in); n > 0; n--) items.add(Text.readString(in));
  }

  /** Writes a sample file. */
  public static void main(String[] args) throws IOException {
    Order order = new Order();
    order.id = 1;
    order.status = Status.PAID;
    order.items.addAll(Arrays.asList("tea", "milk"));
    try (SequenceFile.Writer file = SequenceFile.createWriter(new org.apache.hadoop.conf.Configuration(),
        SequenceFile.Writer.stream(new org.apache.hadoop.fs.FSDataOutputStream(new FileOutputStream(args[0]), null)),
        SequenceFile.Writer.keyClass(NullWritable.class), SequenceFile.Writer.valueClass(Order.class),
        SequenceFile.Writer.compression(SequenceFile.CompressionType.NONE))) {
      file.append(NullWritable.get(), order);
    }
  }
}
