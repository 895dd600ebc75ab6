import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import org.apache.hadoop.io.DataInputBuffer;
import org.apache.hadoop.io.WritableComparable;

/**
 * Reads lines of a class name, two values in hex and whether to print. Answers with the first
 * value as the class writes it back, its hash, its order against the second, and its text.
 */
public class Recode {
  public static void main(String[] args) throws Exception {
    PrintStream out = new PrintStream(System.out, false, StandardCharsets.UTF_8);
    for (String line : Files.readAllLines(Path.of(args[0]))) {
      String[] parts = line.split(" ");
      WritableComparable<Object> a = read(parts[0], parts[1]);
      ByteArrayOutputStream written = new ByteArrayOutputStream();
      a.write(new DataOutputStream(written));
      out.printf("%s %s %d %d %s\n", parts[0], HexFormat.of().formatHex(written.toByteArray()), a.hashCode(),
          Integer.signum(a.compareTo(read(parts[0], parts[2]))), Boolean.parseBoolean(parts[3]) ? a : "");
    }
    out.flush();
  }

  @SuppressWarnings("unchecked")
  private static WritableComparable<Object> read(String className, String hex) throws Exception {
    byte[] bytes = HexFormat.of().parseHex(hex);
    DataInputBuffer in = new DataInputBuffer();
    in.reset(bytes, bytes.length);
    WritableComparable<Object> value = (WritableComparable<Object>) Class.forName(className).getConstructor().newInstance();
    value.readFields(in);
    return value;
  }
}
