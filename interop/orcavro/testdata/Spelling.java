import java.time.LocalDateTime;
import java.time.format.DateTimeFormatter;
import java.util.HexFormat;
import java.util.Random;

/** Random values that two formats share, and the JSON that marfil has for them. */
class Spelling {
  static String quoted(Object text) {
    return "\"" + text + "\"";
  }

  static String hex(byte[] bytes) {
    return quoted(HexFormat.of().formatHex(bytes));
  }

  static String time(LocalDateTime time) {
    return quoted(DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(time));
  }

  static String instant(LocalDateTime utc) {
    return quoted(DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(utc) + "Z");
  }

  /** Java and Go print these alike. */
  static float number(long bits) {
    return bits % 97 == 1 ? Float.NaN : (short) bits / 4f;
  }

  static String number(Number n) {
    return Double.isNaN(n.doubleValue()) ? quoted(n) : n.toString();
  }

  static String text(long bits) {
    String text = (Long.toString(bits, 36) + "é北 ").repeat(4);
    return text.substring(0, Math.min(text.length(), Math.floorMod(bits, 41)));
  }

  /** Numbers in stretches of the patterns for which ORC has an encoding. */
  static class Numbers {
    final Random random;
    final int distinct;
    int left, pattern, width;
    long last, step;

    Numbers(Random random) {
      this.random = random;
      distinct = random.nextInt(3) == 0 ? 1 + random.nextInt(300) : 0;
    }

    long next() {
      if (distinct > 0) {
        return random.nextInt(distinct) * 0x9e3779b97f4a7c15L;
      }
      if (left-- == 0) {
        left = random.nextInt(1 << random.nextInt(12));
        pattern = random.nextInt(5);
        width = 1 + random.nextInt(64);
        last = random.nextLong() >> random.nextInt(64);
        step = random.nextInt(300) - 150;
      }
      long bits = random.nextLong() >> 64 - width;
      return switch (pattern) {
        case 0 -> last;
        case 1 -> last += step;
        case 2 -> last += Long.signum(step) * Math.abs(bits >> 8);
        case 3 -> random.nextInt(40) == 0 ? Math.abs(bits) : step + random.nextInt(100);
        default -> bits;
      };
    }
  }
}
