"""Has Spark and pyarrow write their samples of this folder. Times.java writes Hive's."""

import glob
import shutil
import tempfile

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import SparkSession

TIMES = ["0001-01-02 00:00:00", "1000-06-01 23:30:00", "1582-10-04 22:00:00", "1850-01-01 12:00:00",
         "1890-01-01 12:00:00", "1969-12-31 23:59:59.123456", "2024-07-01 00:00:00", "9999-12-31 01:00:00"]

spark = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false").config("spark.driver.host", "127.0.0.1").getOrCreate()
spark.conf.set("spark.sql.session.timeZone", "America/New_York")
for name, stored, mode in [("int96", "INT96", "CORRECTED"), ("int96-legacy", "INT96", "LEGACY"), ("micros-legacy", "TIMESTAMP_MICROS", "LEGACY")]:
    spark.conf.set("spark.sql.parquet.outputTimestampType", stored)
    spark.conf.set("spark.sql.parquet.int96RebaseModeInWrite", mode)
    spark.conf.set("spark.sql.parquet.datetimeRebaseModeInWrite", mode)
    rows = ", ".join(f"(date '{at[:10]}', timestamp '{at}')" for at in TIMES)
    with tempfile.TemporaryDirectory() as folder:
        spark.sql(f"select * from values {rows} as t(day, at)").coalesce(1).write.parquet(folder + "/out")
        shutil.copy(glob.glob(folder + "/out/*.parquet")[0], f"spark-{name}.parquet")

# Tiny pages and row groups, in the encodings that marfil does not write.
numbers = range(700)
table = pa.table({
    "n": pa.array([None if i % 7 == 0 else i * i * (-1) ** i for i in numbers], pa.int32()),
    "s": [f"name{i // 3}" for i in numbers],
    "l": [[f"{i}"] * (i % 3) for i in numbers],
    "f": [i / 2 for i in numbers],
    "b": [i % 5 == 0 for i in numbers],
})
encodings = {"n": "DELTA_BINARY_PACKED", "s": "DELTA_BYTE_ARRAY", "l.list.element": "DELTA_LENGTH_BYTE_ARRAY", "f": "BYTE_STREAM_SPLIT", "b": "RLE"}
pq.write_table(table, "pyarrow-encodings.parquet", row_group_size=300, data_page_size=1, write_batch_size=140, data_page_version="2.0",
               use_dictionary=False, column_encoding=encodings, compression="brotli", store_schema=False, write_statistics=False)
