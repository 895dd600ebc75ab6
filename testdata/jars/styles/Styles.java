import java.io.*;
import java.math.BigDecimal;
import java.sql.Time;
import java.sql.Timestamp;
import java.util.*;
import org.apache.hadoop.io.*;
import org.apache.hadoop.util.ReflectionUtils;

/** Ways in which real classes read themselves. Only readFields matters to most, so they share an empty write. */
public class Styles {
  abstract static class Reads implements Writable {
    public void write(DataOutput out) throws IOException {}
  }

  public static class Point extends Reads {
    int x, y;
    public void readFields(DataInput in) throws IOException { x = in.readInt(); y = in.readInt(); }
  }

  public static class Versions extends Reads {
    String name; long size; float score;
    public void readFields(DataInput in) throws IOException {
      byte version = in.readByte();
      if (version == 1) { name = in.readUTF(); size = in.readInt(); }
      else if (version == 2 || version == 3) { name = Text.readString(in); size = in.readLong(); }
      else throw new IOException("version " + version);
      if (version >= 3) score = in.readFloat();
    }
  }

  public static class Flags extends Reads {
    int[] ids; double[] weights; String note;
    public void readFields(DataInput in) throws IOException {
      int flags = in.readUnsignedByte(), n = in.readShort();
      ids = new int[n];
      weights = new double[n];
      if ((flags & 4) != 0) note = in.readUTF();
      for (int i = 0; i < n; i++) ids[i] = in.readInt();
      for (int i = 0; i < n; i++) weights[i] = (flags & 1) != 0 ? in.readFloat() : in.readDouble();
    }
  }

  public static class Tagged extends Reads {
    enum Kind { POINT, LABEL, NONE }
    Kind kind; Point point; String label;
    public void readFields(DataInput in) throws IOException {
      kind = Kind.values()[in.readByte()];
      switch (kind) {
        case POINT: point = new Point(); point.readFields(in); break;
        case LABEL: label = in.readUTF(); break;
        default:
      }
    }
  }

  public static class TaggedByName extends Reads {
    long count; String word; Tagged.Kind kind; int level;
    public void readFields(DataInput in) throws IOException {
      String unit = in.readUTF();
      switch (unit) {
        case "count": count = in.readLong(); break;
        case "word": word = in.readUTF(); break;
        default: throw new IOException(unit);
      }
      kind = WritableUtils.readEnum(in, Tagged.Kind.class);
      if (kind != Tagged.Kind.NONE) level = in.readInt();
    }
  }

  public static class Either extends GenericWritable {
    private static final Class[] TYPES = {Text.class, Point.class, NullWritable.class, IntWritable.class};
    protected Class[] getTypes() { return TYPES; }
  }

  public static class Points extends ArrayWritable {
    public Points() { super(Point.class); }
  }

  public static class Grid extends TwoDArrayWritable {
    public Grid() { super(DoubleWritable.class); }
  }

  public static class Holder extends Reads {
    Either either = new Either(); Points points = new Points(); ArrayWritable words = new ArrayWritable(Text.class);
    public void readFields(DataInput in) throws IOException { either.readFields(in); points.readFields(in); words.readFields(in); }
  }

  public static class Named extends Reads {
    Writable content;
    public void readFields(DataInput in) throws IOException {
      try {
        String className = Text.readString(in);
        content = (Writable) ReflectionUtils.newInstance(Class.forName(className), null);
      } catch (ClassNotFoundException e) {
        throw new IOException(e);
      }
      content.readFields(in);
    }
  }

  public static class Tree extends Reads {
    String label; List<Tree> children = new ArrayList<>();
    public void readFields(DataInput in) throws IOException {
      label = in.readUTF();
      for (int i = in.readByte(); i > 0; i--) { Tree child = new Tree(); child.readFields(in); children.add(child); }
    }
  }

  public static class Numbers extends Reads {
    int inline; long copied; int swapped; int shifted; int high, low; float bits;
    static long copyOfHadoop(DataInput in) throws IOException {
      byte first = in.readByte();
      if (first >= -112) return first;
      boolean negative = first < -120;
      long n = 0;
      for (int i = 0, size = negative ? -120 - first : -112 - first; i < size; i++) n = n << 8 | in.readByte() & 0xff;
      return negative ? ~n : n;
    }
    public void readFields(DataInput in) throws IOException {
      int n = 0, shift = 0, b;
      do { b = in.readByte(); n |= (b & 0x7f) << shift; shift += 7; } while ((b & 0x80) != 0);
      inline = n >>> 1 ^ -(n & 1);
      copied = copyOfHadoop(in);
      swapped = Integer.reverseBytes(in.readInt());
      shifted = in.readInt() - 1000;
      long packed = in.readLong();
      high = (int) (packed >> 32);
      low = (int) packed;
      bits = Float.intBitsToFloat(in.readInt());
    }
  }

  public static class Loops extends Reads {
    List<Long> flagged = new ArrayList<>(); Map<Integer, String> ended = new TreeMap<>(); int[][] matrix; double[] corner = new double[3];
    public void readFields(DataInput in) throws IOException {
      while (in.readBoolean()) flagged.add(in.readLong());
      int key = in.readInt();
      while (key != -1) { ended.put(key, in.readUTF()); key = in.readInt(); }
      int rows = in.readByte(), columns = in.readByte();
      matrix = new int[rows][columns];
      for (int r = 0; r < rows; r++) for (int c = 0; c < columns; c++) matrix[r][c] = in.readInt();
      for (int i = 0; i < corner.length; i++) corner[i] = in.readDouble();
    }
  }

  public static class Lambdas extends Reads {
    interface Source<T> { T next() throws IOException; }
    static <T> List<T> list(DataInput in, Source<T> source) throws IOException {
      List<T> all = new ArrayList<>();
      for (int i = 0, n = in.readInt(); i < n; i++) all.add(source.next());
      return all;
    }
    List<String> words; List<Long> sizes;
    public void readFields(DataInput in) throws IOException { words = list(in, in::readUTF); sizes = list(in, () -> WritableUtils.readVLong(in)); }
  }

  public static class Reused extends Reads {
    private final Text scratch = new Text();
    String first, second; byte[] buffer = new byte[16]; int length; Point at;
    public void readFields(DataInput in) throws IOException {
      scratch.readFields(in); first = scratch.toString();
      scratch.readFields(in); second = scratch.toString();
      length = in.readInt();
      if (buffer.length < length) buffer = new byte[2 * length];
      in.readFully(buffer, 0, length);
      if (at == null) at = new Point();
      at.readFields(in);
    }
  }

  /** Its readFields hides where the values go, but write tells. */
  public static class Hidden implements Writable {
    int width; String title;
    void set(String field, Object value) {
      try { getClass().getDeclaredField(field).set(this, value); } catch (ReflectiveOperationException e) { throw new IllegalStateException(e); }
    }
    public void write(DataOutput out) throws IOException { out.writeInt(width); out.writeUTF(title); }
    public void readFields(DataInput in) throws IOException { set("width", in.readInt()); set("title", in.readUTF()); }
  }

  /** As Sqoop generates it. */
  public static class Row extends org.apache.sqoop.lib.SqoopRecord {
    Integer ID; String NAME; BigDecimal price; java.sql.Date day; Time opens; Timestamp seen; Boolean paid; BytesWritable photo;
    public void readFields(DataInput in) throws IOException { readFields0(in); }
    void readFields0(DataInput in) throws IOException {
      if (in.readBoolean()) ID = null; else ID = Integer.valueOf(in.readInt());
      if (in.readBoolean()) NAME = null; else NAME = Text.readString(in);
      if (in.readBoolean()) price = null; else price = org.apache.sqoop.lib.BigDecimalSerializer.readFields(in);
      if (in.readBoolean()) day = null; else day = new java.sql.Date(in.readLong());
      if (in.readBoolean()) opens = null; else opens = new Time(in.readLong());
      if (in.readBoolean()) seen = null; else { seen = new Timestamp(in.readLong()); seen.setNanos(in.readInt()); }
      if (in.readBoolean()) paid = null; else paid = Boolean.valueOf(in.readBoolean());
      if (in.readBoolean()) photo = null; else { photo = new BytesWritable(); photo.readFields(in); }
    }
  }

  public static class PartlySerialised extends Reads {
    int id; Object extra;
    public void readFields(DataInput in) throws IOException {
      id = in.readInt();
      boolean hasExtra = in.readBoolean();
      if (hasExtra) extra = new ObjectInputStream((InputStream) in);
    }
  }

  public static class NeedsAnotherJar extends Reads {
    public void readFields(DataInput in) throws IOException { new other.Part().readFields(in); }
  }

  public static class UsesKryo extends Reads {
    public void readFields(DataInput in) { new com.esotericsoftware.kryo.io.Input((InputStream) in); }
  }

  public static class Reflects extends Reads {
    public void readFields(DataInput in) throws IOException {
      try { getClass().getMethod("load", DataInput.class).invoke(this, in); } catch (ReflectiveOperationException e) { throw new IOException(e); }
    }
  }

  public static class Abstract extends Reads {
    Writable inner;
    public void readFields(DataInput in) throws IOException { inner.readFields(in); }
  }

  public static class Endless extends Reads {
    public void readFields(DataInput in) throws IOException { for (;;) in.readInt(); }
  }

  public static class Configured extends Reads {
    public void readFields(DataInput in) throws IOException { in.readFully(new byte[Integer.getInteger("size")]); }
  }

  public static class PlainKey extends Reads implements WritableComparable<PlainKey> {
    String name; int year;
    public void readFields(DataInput in) throws IOException { name = in.readUTF(); year = in.readInt(); }
    public int compareTo(PlainKey o) { return name.equals(o.name) ? Integer.compare(year, o.year) : name.compareTo(o.name); }
    public int hashCode() { return 31 * name.hashCode() + year; }
  }

  public static class NewestFirst extends PlainKey {
    public int compareTo(PlainKey o) { return name.equals(o.name) ? o.year - year : name.compareTo(o.name); }
  }
}
