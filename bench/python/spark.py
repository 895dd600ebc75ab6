"""Spark's side of the benchmark: spark.py make|convert|load ARGUMENTS...

The timed commands do their work twice, and print the seconds that the second time took.
"""

from __future__ import annotations

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from pyspark.sql import SparkSession

COLUMNS = """id BIGINT, customer BIGINT, `at` TIMESTAMP, status STRING, country STRING,
  cents BIGINT, qty INT, weight DOUBLE, note STRING"""


def start(scratch: str) -> SparkSession:
    builder = SparkSession.builder.master("local[2]").enableHiveSupport()
    for name, value in {
        "spark.driver.memory": "8g",
        "spark.driver.maxResultSize": "0",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.extraJavaOptions": f"-Duser.timezone=UTC -Dderby.system.home={scratch}",
        "spark.ui.enabled": "false",
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.orc.compression.codec": "zlib",
        "spark.sql.warehouse.dir": scratch,
    }.items():
        builder = builder.config(name, value)
    return builder.getOrCreate()


def ddl(storage: str, location: str) -> str:
    return f"CREATE EXTERNAL TABLE orders ({COLUMNS}) STORED AS {storage} LOCATION '{location}'"


def timed(work: Callable[[], object]) -> None:
    work()
    began = time.perf_counter()
    result = work()
    print(f"{result or 0} records in {time.perf_counter() - began} seconds")


def make(spark: SparkSession, storage: str, parquet: str, folder: str) -> None:
    """Store a Parquet file's rows as a Hive table, with its DDL beside it."""
    spark.sql(ddl(storage, f"{folder}/orders"))
    spark.read.parquet(parquet).write.insertInto("orders")
    Path(folder, "_ddl.sql").write_text(ddl(storage, "/warehouse/orders") + ";\n")


def convert(spark: SparkSession, storage: str, folder: str, out: str) -> None:
    spark.sql(ddl(storage, f"{folder}/orders"))
    timed(lambda: spark.table("orders").write.mode("overwrite").parquet(out))


def load(spark: SparkSession, path: str) -> None:
    timed(lambda: spark.sparkContext.sequenceFile(path).toDF().toArrow().num_rows)


if __name__ == "__main__":
    commands: dict[str, Callable[..., None]] = {"make": make, "convert": convert, "load": load}
    with tempfile.TemporaryDirectory() as scratch:
        session = start(scratch)
        commands[sys.argv[1]](session, *sys.argv[2:])
        session.stop()
