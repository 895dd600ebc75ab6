import java.io.File;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.time.*;
import java.util.*;
import java.util.stream.Collectors;
import org.apache.avro.Schema;
import org.apache.avro.file.*;
import org.apache.avro.generic.*;

/**
 * Writes FOLDER/SEED.avro for each seed below COUNT, and a later version of its schema in SEED.avsc. What Avro's
 * library reads with the file's own schema goes to SEED.jsonl, and with the later one to SEED.later.jsonl.
 */
public class RandomAvro extends Spelling {
  static final String[] CODECS = {"null", "deflate", "snappy", "bzip2", "xz", "zstandard"};

  /** A type as it was written, as it is later, and a default for that. A # stands for a new name. */
  record Type(String written, String later, String fallback) {
    Type(String both, String fallback) {
      this(both, both, fallback);
    }
  }

  static final Type[] LEAVES = {
    new Type("'boolean'", "true"), new Type("'int'", "'long'", "7"), new Type("'long'", "-1"), new Type("'float'", "'double'", "1.5"),
    new Type("'double'", "2.0"), new Type("'string'", "'é'"), new Type("'string'", "'bytes'", "'ÿ'"), new Type("'bytes'", "''"),
    new Type("{'type':'fixed','name':'#','size':3}", "'abc'"),
    new Type("{'type':'enum','name':'#','symbols':['A','B','C']}", "{'type':'enum','name':'#','symbols':['D','C','A'],'default':'D'}", "'C'"),
    new Type("{'type':'bytes','logicalType':'decimal','precision':38,'scale':10}", "'ÿ8'"),
    new Type("{'type':'fixed','name':'#','size':4,'logicalType':'decimal','precision':9,'scale':2}", "'!abc'"),
    new Type("{'type':'int','logicalType':'date'}", "19000"), new Type("{'type':'long','logicalType':'timestamp-millis'}", "1"),
    new Type("{'type':'long','logicalType':'local-timestamp-micros'}", "-1"),
    new Type("['null','long','string',{'type':'array','items':'int'}]", "['string',{'type':'array','items':'long'},'null','long']", "'x'"),
    new Type("{'type':'record','name':'#','fields':[{'name':'n','type':'int'},{'name':'next','type':['null','#']}]}", "{'n':1,'next':null}"),
  };

  final Random random;
  final Numbers numbers;
  int names;

  RandomAvro(int seed) {
    numbers = new Numbers(random = new Random(seed * 7919L));
  }

  public static void main(String[] args) throws Exception {
    for (int seed = 0; seed < Integer.parseInt(args[1]); seed++) {
      new RandomAvro(seed).write(args[0] + "/" + seed, CODECS[seed % CODECS.length]);
    }
  }

  Type type(int depth) {
    int kind = random.nextInt(depth == 0 ? 1 : 8);
    if (kind == 0 || kind > 4) {
      Type leaf = LEAVES[random.nextInt(LEAVES.length)];
      String name = "T" + names++;
      return new Type(leaf.written.replace("#", name), leaf.later.replace("#", name), leaf.fallback);
    } else if (kind == 1) {
      return record(depth - 1, 1 + random.nextInt(3));
    }
    Type part = type(depth - 1);
    String[] form = switch (kind) {
      case 2 -> new String[] {"{'type':'array','items':%s}", "[%s]"};
      case 3 -> new String[] {"{'type':'map','values':%s}", "{'k':%s}"};
      default -> new String[] {part.written.startsWith("[") ? "%s" : "[%s,'null']", "%s"};
    };
    return new Type(form[0].formatted(part.written), form[0].formatted(part.later), form[1].formatted(part.fallback));
  }

  Type record(int depth, int size) {
    List<String> written = new ArrayList<>(), later = new ArrayList<>(), fallback = new ArrayList<>();
    for (int i = 0; i < size; i++) {
      Type t = type(depth);
      int change = i == 0 ? 9 : random.nextInt(6); // 0 is added, 1 dropped and 2 renamed
      String name = (change == 2 ? "g" : "f") + i;
      if (change != 0) {
        written.add("{'name':'f%d','type':%s}".formatted(i, t.written));
      }
      if (change != 1) {
        later.add("{'name':'%s','aliases':[%s],'type':%s,'default':%s}".formatted(name, change == 2 ? "'f" + i + "'" : "", t.later, t.fallback));
        fallback.add("'%s':%s".formatted(name, t.fallback));
      }
    }
    Collections.shuffle(later, random);
    String form = "{'type':'record','name':'R" + names++ + "','namespace':'a.b','fields':%s}";
    return new Type(form.formatted(written), form.formatted(later), "{" + String.join(",", fallback) + "}");
  }

  void write(String stem, String codec) throws Exception {
    Type row = record(3, 12);
    Schema written = new Schema.Parser().parse(row.written.replace('\'', '"')), later = new Schema.Parser().parse(row.later.replace('\'', '"'));
    File file = new File(stem + ".avro");
    try (DataFileWriter<Object> writer = new DataFileWriter<>(new GenericDatumWriter<>(written))) {
      writer.setCodec(codec.equals("xz") ? CodecFactory.xzCodec(0) : CodecFactory.fromString(codec)).setSyncInterval(2048 << random.nextInt(6)).create(written, file);
      for (int rows = random.nextInt(1500); rows > 0; rows--) {
        writer.append(value(written));
      }
    }
    Files.writeString(Paths.get(stem + ".avsc"), later.toString());
    for (Schema schema : List.of(written, later)) {
      StringBuilder json = new StringBuilder();
      try (DataFileReader<Object> reader = new DataFileReader<>(file, new GenericDatumReader<>(schema))) {
        reader.forEach(value -> json.append(json(schema, value)).append('\n'));
      }
      Files.writeString(Paths.get(stem + (schema == written ? ".jsonl" : ".later.jsonl")), json);
    }
  }

  Object value(Schema s) {
    long n = numbers.next();
    String logical = String.valueOf(s.getProp("logicalType"));
    switch (s.getType()) {
      case NULL: return null;
      case BOOLEAN: return n < 0;
      case INT: return logical.equals("date") ? (int) (n % 700_000) : (int) n;
      case LONG: return logical.endsWith("millis") ? n % 60_000_000_000_000L : logical.endsWith("micros") ? n >> 8 : n;
      case FLOAT: return number(n);
      case DOUBLE: return (double) number(n);
      case STRING: return text(n);
      case BYTES: return ByteBuffer.wrap(BigInteger.valueOf(n).multiply(BigInteger.valueOf(Math.abs(n >> 2))).toByteArray());
      case FIXED: return new GenericData.Fixed(s, Arrays.copyOf(ByteBuffer.allocate(4).putInt((int) n >> 2).array(), s.getFixedSize()));
      case ENUM: return new GenericData.EnumSymbol(s, s.getEnumSymbols().get(random.nextInt(3)));
      case UNION: return value(s.getTypes().get(random.nextInt(s.getTypes().size())));
      case ARRAY: return random.ints(random.nextInt(4)).mapToObj(i -> value(s.getElementType())).collect(Collectors.toList());
      case MAP: return random.nextBoolean() ? Map.of() : Collections.singletonMap(text(n), value(s.getValueType()));
      default:
        GenericRecord record = new GenericData.Record(s);
        s.getFields().forEach(f -> record.put(f.pos(), value(f.schema())));
        return record;
    }
  }

  static String json(Schema s, Object value) {
    if (value == null) {
      return "null";
    }
    StringJoiner members = new StringJoiner(",", "{", "}");
    switch (s.getType()) {
      case RECORD -> s.getFields().forEach(f -> members.add(quoted(f.name()) + ":" + json(f.schema(), ((GenericRecord) value).get(f.pos()))));
      case MAP -> ((Map<?, ?>) value).forEach((key, item) -> members.add(quoted(key) + ":" + json(s.getValueType(), item)));
      case ARRAY -> {
        return ((List<?>) value).stream().map(item -> json(s.getElementType(), item)).collect(Collectors.joining(",", "[", "]"));
      }
      case UNION -> {
        Schema taken = s.getTypes().get(GenericData.get().resolveUnion(s, value));
        List<Schema> choices = s.getTypes().stream().filter(t -> t.getType() != Schema.Type.NULL).toList();
        if (choices.size() == 1) {
          return json(taken, value);
        }
        members.add("\"tag\":" + choices.indexOf(taken));
        choices.forEach(t -> members.add("\"field" + choices.indexOf(t) + "\":" + json(t, t == taken ? value : null)));
      }
      default -> {
        return leaf(s, value);
      }
    }
    return members.toString();
  }

  static String leaf(Schema s, Object value) {
    byte[] bytes = value instanceof GenericFixed fixed ? fixed.bytes() : value instanceof ByteBuffer b ? Arrays.copyOf(b.array(), b.limit()) : null;
    return switch (String.valueOf(s.getProp("logicalType"))) {
      case "decimal" -> quoted(new BigDecimal(new BigInteger(bytes), (Integer) s.getObjectProp("scale")).toPlainString());
      case "date" -> quoted(LocalDate.ofEpochDay((Integer) value));
      case "timestamp-millis" -> instant(LocalDateTime.ofInstant(Instant.ofEpochMilli((Long) value), ZoneOffset.UTC));
      case "local-timestamp-micros" -> time(LocalDate.EPOCH.atStartOfDay().plus((Long) value, java.time.temporal.ChronoUnit.MICROS));
      default -> bytes != null ? hex(bytes) : value instanceof Number n ? number(n) : value instanceof Boolean ? value.toString() : quoted(value);
    };
  }
}
