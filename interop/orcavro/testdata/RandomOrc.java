import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.sql.Timestamp;
import java.time.*;
import java.util.*;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hive.common.type.HiveDecimal;
import org.apache.hadoop.hive.ql.exec.vector.*;
import org.apache.orc.*;

/** Writes FOLDER/SEED.orc for each seed below COUNT, with the rows that it was given in SEED.jsonl. */
public class RandomOrc extends Spelling {
  static final String[] LEAVES = {
    "boolean", "tinyint", "smallint", "int", "bigint", "float", "double", "string", "binary", "char(50)", "varchar(50)",
    "decimal(9,2)", "decimal(18,0)", "decimal(38,18)", "date", "timestamp", "timestamp with local time zone"
  };
  static final String[] ZONES = {"UTC", "America/New_York", "Asia/Kolkata", "Australia/Sydney", "PST", "GMT+08:00", "Europe/Paris"};

  final Random random;
  final Map<Integer, Numbers> numbers = new HashMap<>();
  final Map<Integer, Double> nulls = new HashMap<>();
  boolean proleptic;

  RandomOrc(int seed) {
    random = new Random(seed * 7919L);
  }

  public static void main(String[] args) throws Exception {
    for (int seed = 0; seed < Integer.parseInt(args[1]); seed++) {
      new RandomOrc(seed).write(args[0] + "/" + seed, seed);
    }
  }

  String type(int depth) {
    return switch (random.nextInt(depth == 0 ? 1 : 8)) {
      case 1 -> "array<" + type(depth - 1) + ">";
      case 2 -> "map<" + (random.nextBoolean() ? "string" : "bigint") + "," + type(depth - 1) + ">";
      case 3 -> "struct<a:" + type(depth - 1) + ",b:" + type(depth - 1) + ">";
      case 4 -> "uniontype<" + type(depth - 1) + "," + type(depth - 1) + ">";
      default -> LEAVES[random.nextInt(LEAVES.length)];
    };
  }

  void write(String stem, int seed) throws Exception {
    StringJoiner fields = new StringJoiner(",", "struct<", ">");
    for (int i = 0; i < 8; i++) {
      fields.add("f" + i + ":" + (i < 4 ? LEAVES[(4 * seed + i) % LEAVES.length] : type(3)));
    }
    TypeDescription schema = TypeDescription.fromString(fields.toString());
    TimeZone.setDefault(TimeZone.getTimeZone(ZONES[random.nextInt(ZONES.length)]));
    proleptic = random.nextBoolean();
    Configuration conf = new Configuration(false);
    conf.setInt("orc.rows.between.memory.checks", 500);
    conf.setInt("orc.stripe.row.count", 1000 + random.nextInt(3000));
    OrcFile.WriterOptions options = OrcFile.writerOptions(conf).setSchema(schema)
        .fileSystem(FileSystem.getLocal(conf).getRaw())
        .compress(CompressionKind.values()[seed % CompressionKind.values().length])
        .version(seed % 3 == 0 ? OrcFile.Version.V_0_11 : OrcFile.Version.V_0_12)
        .encodingStrategy(OrcFile.EncodingStrategy.values()[random.nextInt(2)])
        .bufferSize(1024 << random.nextInt(8)).enforceBufferSize()
        .rowIndexStride(random.nextInt(3) * 1000).setProlepticGregorian(proleptic);
    StringBuilder json = new StringBuilder();
    try (Writer writer = OrcFile.createWriter(new Path(stem + ".orc"), options)) {
      for (int batches = 1 + random.nextInt(12); batches > 0; batches--) {
        VectorizedRowBatch batch = schema.createRowBatch();
        for (int rows = 1 + random.nextInt(1024); batch.size < rows; batch.size++) {
          json.append(struct(schema, batch.cols, batch.size)).append('\n');
        }
        writer.addRowBatch(batch);
      }
    }
    Files.writeString(Paths.get(stem + ".jsonl"), json);
  }

  String struct(TypeDescription type, ColumnVector[] fields, int row) {
    StringJoiner json = new StringJoiner(",", "{", "}");
    for (int i = 0; i < fields.length; i++) {
      json.add(quoted(type.getFieldNames().get(i)) + ":" + value(type.getChildren().get(i), fields[i], row));
    }
    return json.toString();
  }

  String value(TypeDescription type, ColumnVector v, int row) {
    if (random.nextDouble() < nulls.computeIfAbsent(type.getId(), id -> new double[] {0, 0, 0, 0.01, 0.01, 0.5, 0.98, 1}[random.nextInt(8)])) {
      v.noNulls = false;
      v.isNull[row] = true;
      return "null";
    }
    List<TypeDescription> parts = type.getChildren();
    if (v instanceof StructColumnVector struct) {
      return struct(type, struct.fields, row);
    } else if (v instanceof UnionColumnVector union) {
      int tag = union.tags[row] = random.nextInt(2);
      String[] fields = {"null", "null"};
      fields[tag] = value(parts.get(tag), union.fields[tag], row);
      return "{\"tag\":" + tag + ",\"field0\":" + fields[0] + ",\"field1\":" + fields[1] + "}";
    } else if (v instanceof MultiValuedColumnVector many) {
      return collection(parts, many, row);
    }
    return leaf(type, v, row, numbers.computeIfAbsent(type.getId(), id -> new Numbers(random)).next());
  }

  String collection(List<TypeDescription> parts, MultiValuedColumnVector v, int row) {
    int start = v.childCount, end = v.childCount += random.nextInt(4);
    v.offsets[row] = start;
    v.lengths[row] = end - start;
    boolean object = v instanceof MapColumnVector map && map.keys instanceof BytesColumnVector;
    StringJoiner json = object ? new StringJoiner(",", "{", "}") : new StringJoiner(",", "[", "]");
    for (int i = start; i < end; i++) {
      if (v instanceof ListColumnVector list) {
        list.child.ensureSize(1 << 32 - Integer.numberOfLeadingZeros(end), true);
        json.add(value(parts.get(0), list.child, i));
      } else if (v instanceof MapColumnVector map) {
        map.keys.ensureSize(1 << 32 - Integer.numberOfLeadingZeros(end), true);
        map.values.ensureSize(1 << 32 - Integer.numberOfLeadingZeros(end), true);
        String value = value(parts.get(1), map.values, i);
        json.add(object ? put(map.keys, i, "k" + (i - start)) + ":" + value : "[" + value(parts.get(0), map.keys, i) + "," + value + "]");
      }
    }
    return json.toString();
  }

  static String put(ColumnVector v, int row, String text) {
    byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
    ((BytesColumnVector) v).setRef(row, bytes, 0, bytes.length);
    return quoted(text);
  }

  static String put(ColumnVector v, int row, long n) {
    return Long.toString(((LongColumnVector) v).vector[row] = n);
  }

  String leaf(TypeDescription type, ColumnVector v, int row, long n) {
    switch (type.getCategory()) {
      case BOOLEAN: return Boolean.toString(put(v, row, n & 1).equals("1"));
      case BYTE: return put(v, row, (byte) n);
      case SHORT: return put(v, row, (short) n);
      case INT: return put(v, row, (int) n);
      case LONG: return put(v, row, n);
      case FLOAT, DOUBLE: return number((Double) (((DoubleColumnVector) v).vector[row] = number(n)));
      case STRING, VARCHAR: return put(v, row, text(n));
      case CHAR: return put(v, row, text(n).stripTrailing());
      case BINARY:
        put(v, row, text(n));
        return hex(text(n).getBytes(StandardCharsets.UTF_8));
      case DECIMAL:
        BigInteger unscaled = BigInteger.valueOf(n).pow(3).remainder(BigInteger.TEN.pow(type.getPrecision()));
        BigDecimal decimal = new BigDecimal(unscaled, type.getScale());
        ((DecimalColumnVector) v).set(row, HiveDecimal.create(decimal));
        return quoted(decimal.toPlainString());
      default: return time(type, v, row, n);
    }
  }

  String time(TypeDescription type, ColumnVector v, int row, long n) {
    // Half lie between 1843 and 2096, and half between the years 2 and 3937.
    long second = n % 2 == 0 ? n % 4_000_000_000L : n * 977 % 62_100_000_000L;
    int nanos = Math.floorMod(n * 31, 1_000_000_000);
    nanos -= nanos % (int) Math.pow(10, Math.floorMod(n, 10));
    if (Math.abs(second) < 86400) {
      nanos = 0; // ORC cannot store a fraction of the last second of 1969
    }
    LocalDateTime wall = LocalDateTime.ofEpochSecond(second, nanos, ZoneOffset.UTC);
    if (wall.getYear() == 1582 || wall.getYear() < 1582 && (wall.getMonthValue() == 2 || wall.getMonthValue() == 3)) {
      wall = wall.plusMonths(18); // clear of the days that one calendar lacks
    }
    if (v instanceof DateColumnVector dates) {
      dates.changeCalendar(true, false);
      dates.vector[row] = wall.toLocalDate().toEpochDay();
      return quoted(wall.toLocalDate());
    }
    TimestampColumnVector times = (TimestampColumnVector) v;
    if (type.getCategory() == TypeDescription.Category.TIMESTAMP_INSTANT) {
      times.setIsUTC(true);
      times.changeCalendar(true, false);
      times.set(row, Timestamp.from(wall.toInstant(ZoneOffset.UTC)));
      return instant(wall);
    }
    times.set(row, Timestamp.valueOf(wall));
    return time(Timestamp.valueOf(wall).toLocalDateTime());
  }
}
