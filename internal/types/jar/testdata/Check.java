import java.io.*;
import java.lang.reflect.*;
import java.util.*;
import java.util.stream.*;
import org.apache.hadoop.io.*;

/** Check CLASS...: prints records of each class, as its name, their hex, and what Java reads from them as JSON. */
public class Check {
  static final Random RANDOM = new Random(1);

  enum Colour { RED, GREEN, BLUE }

  interface Filled extends Writable { void fill(); }

  static String word() { return Stream.of("", "a", "niño", "two words", "日本").skip(RANDOM.nextInt(5)).findFirst().get(); }

  static long number() { return RANDOM.nextLong() >> RANDOM.nextInt(64); }

  static void writeVarint(DataOutput out, long n) throws IOException {
    for (; (n & ~0x7fL) != 0; n >>>= 7) out.writeByte((int) n & 0x7f | 0x80);
    out.writeByte((int) n);
  }

  static long readVarLong(DataInput in) throws IOException {
    long n = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      byte b = in.readByte();
      n |= (long) (b & 0x7f) << shift;
      if (b >= 0) return n;
    }
    throw new IOException("too long");
  }

  static int readVarInt(DataInput in) throws IOException {
    int b = in.readUnsignedByte(), n = b & 0x7f;
    for (int shift = 7; b > 127; shift += 7) {
      b = in.readUnsignedByte();
      n += (b & 0x7f) << shift;
    }
    return n;
  }

  static long unzigzag(long n) { return (n & 1) == 0 ? n >>> 1 : ~(n >>> 1); }

  static String json(Object v) {
    if (v == null || v instanceof Number || v instanceof Boolean || v instanceof IntWritable) return String.valueOf(v);
    if (v instanceof String || v instanceof Text || v instanceof Enum) return "\"" + v + "\"";
    if (v instanceof byte[] b) return json(HexFormat.of().formatHex(b));
    if (v instanceof Collection<?> c) return c.stream().map(Check::json).collect(Collectors.joining(",", "[", "]"));
    if (v instanceof Map<?, ?> m) return m.entrySet().stream().map(e -> json(e.getKey()) + ":" + json(e.getValue())).collect(Collectors.joining(",", "{", "}"));
    if (v.getClass().isArray()) return json(IntStream.range(0, Array.getLength(v)).mapToObj(i -> Array.get(v, i)).toList());
    Map<String, Object> fields = new TreeMap<>();
    try {
      for (Field f : v.getClass().getFields()) fields.put(f.getName(), f.get(v));
    } catch (IllegalAccessException e) {
      throw new IllegalStateException(e);
    }
    return json(fields);
  }

  public static void main(String[] args) throws Exception {
    PrintStream lines = new PrintStream(System.out, false, "UTF-8");
    for (String name : args) {
      Constructor<?> make = Class.forName(name).getDeclaredConstructor();
      for (int i = 0; i < 20; i++) {
        Filled written = (Filled) make.newInstance(), read = (Filled) make.newInstance();
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        written.fill();
        written.write(new DataOutputStream(bytes));
        read.readFields(new DataInputStream(new ByteArrayInputStream(bytes.toByteArray())));
        lines.println(name + "\t" + HexFormat.of().formatHex(bytes.toByteArray()) + "\t" + json(read));
      }
    }
    lines.flush();
  }
}
