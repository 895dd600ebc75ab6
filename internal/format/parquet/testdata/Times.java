import java.util.*;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hive.ql.exec.FileSinkOperator.RecordWriter;
import org.apache.hadoop.hive.ql.io.parquet.MapredParquetOutputFormat;
import org.apache.hadoop.hive.serde2.io.ParquetHiveRecord;
import org.apache.hadoop.hive.serde2.objectinspector.*;
import org.apache.hadoop.hive.serde2.objectinspector.primitive.PrimitiveObjectInspectorFactory;
import org.apache.hadoop.mapred.JobConf;

/** Has the Hive on the class path write a sample: java -Duser.timezone=America/New_York Times.java OUT [NAME=VALUE...] */
public class Times {
  static Object parse(String type, String text) throws Exception {
    Class<?> kind;
    try {
      kind = Class.forName("org.apache.hadoop.hive.common.type." + type);
    } catch (ClassNotFoundException beforeHive31) {
      kind = Class.forName("java.sql." + type);
    }
    return kind.getMethod("valueOf", String.class).invoke(null, text);
  }

  public static void main(String[] args) throws Exception {
    JobConf conf = new JobConf();
    for (int i = 1; i < args.length; i++) conf.set(args[i].split("=")[0], args[i].split("=")[1]);
    Properties table = new Properties();
    table.put("columns", "day,at");
    table.put("columns.types", "date:timestamp");
    StructObjectInspector row = ObjectInspectorFactory.getStandardStructObjectInspector(List.of("day", "at"),
        List.of(PrimitiveObjectInspectorFactory.javaDateObjectInspector, PrimitiveObjectInspectorFactory.javaTimestampObjectInspector));
    RecordWriter out = new MapredParquetOutputFormat().getHiveRecordWriter(conf, new Path(args[0]), ParquetHiveRecord.class, false, table, null);
    for (String at : List.of("0001-01-02 00:00:00", "1000-06-01 23:30:00", "1582-10-04 22:00:00", "1850-01-01 12:00:00",
        "1890-01-01 12:00:00", "1969-12-31 23:59:59.123456789", "2024-07-01 00:00:00", "9999-12-31 01:00:00")) {
      out.write(new ParquetHiveRecord(List.of(parse("Date", at.substring(0, 10)), parse("Timestamp", at)), row));
    }
    out.close(false);
  }
}
