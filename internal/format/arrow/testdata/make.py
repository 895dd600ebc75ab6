"""Writes the samples of this folder. Each has a row of values and a row of NULLs."""

import datetime as dt
import uuid
from decimal import Decimal

import numpy
import polars
import pyarrow as pa


def column(value, kind=None):
    return pa.array([value, None], kind)


noon = dt.datetime(1969, 7, 20, 12, 0, 1)
common = {
    "bool": column(True),
    "u8": column(255, pa.uint8()),
    "i16": column(-3, pa.int16()),
    "text": column("é"),
    "long": column("more than twelve bytes", pa.string_view()),
    "category": column("red").dictionary_encode(),
    "date": column(noon.date()),
    "wall": column(noon, pa.timestamp("us")),
    "instant": column(noon, pa.timestamp("ns", "Asia/Tokyo")),
    "time": column(noon.time(), pa.time64("ns")),
    "duration": column(dt.timedelta(seconds=2), pa.duration("ms")),
    "decimal": column(Decimal("-12345678901234567890.05"), pa.decimal128(30, 2)),
    "list": column([[1, None], []], pa.large_list(pa.list_(pa.int32()))),
    "pair": column([1.5, 2], pa.list_(pa.float32(), 2)),
    "struct": column({"a": 1, "b": {"c": "x"}}),
    "null": pa.nulls(2),
}
more = {
    "half": pa.array(numpy.array([2**-24, -1.5], numpy.float16)),
    "large": column(b"\0\xff", pa.large_binary()),
    "fixed": column(b"abc", pa.binary(3)),
    "uuid": column(uuid.UUID(int=1).bytes, pa.uuid()),
    "date64": column(noon.date(), pa.date64()),
    "seconds": column(noon, pa.timestamp("s")),
    "time32": column(noon.time(), pa.time32("s")),
    "interval": column(pa.MonthDayNano([1, -2, 3])),
    "decimal32": column(Decimal("0.05"), pa.decimal32(5, 2)),
    "decimal256": column(Decimal("1E+50"), pa.decimal256(60, 1)),
    "hundreds": column(Decimal("1200"), pa.decimal128(5, -2)),
    "map": column([("k", 1), ("l", None)], pa.map_(pa.string(), pa.int8())),
    "view": column(["a", "b"], pa.list_view(pa.string())),
    "runs": pa.RunEndEncodedArray.from_arrays([2], ["same"]),
    "union": pa.UnionArray.from_dense(pa.array([1, 0], pa.int8()), pa.array([0, 0], pa.int32()), [pa.array([7]), pa.array(["x"])]),
    "empty": column({}, pa.struct([])),
}

table = pa.table(common | more)
with pa.ipc.new_file("pyarrow.arrow", table.schema, options=pa.ipc.IpcWriteOptions(compression="lz4")) as out:
    out.write_table(table, max_chunksize=1)
with pa.ipc.new_stream("pyarrow.arrows", table.schema) as out:
    out.write_table(table)
frame = polars.from_arrow(pa.table(common))
frame.write_ipc("polars.arrow")
frame.write_ipc_stream("polars.arrows", compression="zstd")
