import gc
import os
import subprocess
from pathlib import Path

import pyarrow as pa
import pytest

import marfil

VECTORS = Path(__file__).parents[2] / "testdata" / "vectors" / "seq"
PERSONA = {"key_schema": "name:text,first:text,second:text"}


def numbers(path, rows=300_000):
    path.write_text("n\n" + "".join(f"{n}\n" for n in range(rows)))
    return path


def children():
    listed = subprocess.run(["ps", "-A", "-o", "ppid=,comm="], capture_output=True, text=True, check=True).stdout
    return [line for line in listed.splitlines() if line.split()[0] == str(os.getpid()) and "marfil" in line]


def test_reads_a_custom_class():
    row = marfil.read(VECTORS / "persona-none.seq", **PERSONA).read_all().to_pylist()[0]
    assert row == {"key": {"name": "Anabel", "first": "Robledo", "second": ""}, "value": 229}


def test_options_are_flags():
    options = {"columns": ["name", "value"], "where": "value == 229", "skip_bad": None, "values_only": False}
    table = marfil.read([VECTORS / "persona-none.seq"] * 2, **options, **PERSONA).read_all()
    assert table.to_pylist() == [{"name": "Anabel", "value": 229}] * 2


@pytest.mark.parametrize("name", ["t.seq", "t.parquet", "-t.arrow"])
def test_what_is_written_reads_back(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    table = pa.table({"id": [1, 2, None], "tags": [["a"], [], None], "note": ["", None, "ñ"]})
    marfil.write(table, name, metadata={"owner": "sales"})
    assert marfil.read(name, values_only=True).read_all().to_pylist() == table.to_pylist()
    (described,) = marfil.info(name)
    assert (described["records"], described["metadata"]["owner"]) == (3, "sales")


@pytest.mark.parametrize("library", ["pandas", "polars", "duckdb"])
def test_libraries_take_the_reader_and_see_its_failure(tmp_path, library):
    module = pytest.importorskip(library)
    load = {
        "pandas": lambda reader: len(reader.read_pandas()),
        "polars": lambda reader: len(module.DataFrame(reader)),
        "duckdb": lambda reader: module.from_arrow(reader).count("n").fetchall()[0][0],
    }[library]
    path = numbers(tmp_path / "n.csv")
    assert load(marfil.read(path, value_schema="n:i32")) == 300_000
    path.write_text(path.read_text() + "many\n")
    with pytest.raises(Exception, match="line 300002"):
        load(marfil.read(path, value_schema="n:i32"))


def test_a_failure_in_mid_stream_raises(tmp_path):
    path = numbers(tmp_path / "n.csv")
    path.write_text(path.read_text() + "many\n")
    with pytest.raises(marfil.MarfilError, match=r'n\.csv: line 300002: .*"many"'):
        marfil.read(path, value_schema="n:i32").read_all()


def test_a_failure_at_the_start_raises(tmp_path):
    with pytest.raises(marfil.MarfilError, match="missing.seq"):
        marfil.read(tmp_path / "missing.seq")
    with pytest.raises(marfil.MarfilError, match="unknown flag: --colour$"):
        marfil.read(VECTORS / "persona-none.seq", colour="red")


def test_warnings_are_pythons():
    with pytest.warns(marfil.MarfilWarning, match="^class PersonaWritableComparable has no schema"):
        marfil.read(VECTORS / "persona-none.seq").read_all()


@pytest.mark.parametrize("batches", [0, 1])
def test_a_dropped_reader_leaves_no_process(tmp_path, batches):
    reader = marfil.read(numbers(tmp_path / "n.csv"))
    for _ in range(batches):
        reader.read_next_batch()
    assert children()
    del reader
    gc.collect()
    assert not children()


def test_a_failed_write_leaves_nothing(tmp_path):
    batch = pa.record_batch({"n": range(100_000)})

    def failing():
        yield batch
        raise ValueError("the source broke")

    with pytest.raises(ValueError, match="the source broke"):
        marfil.write(pa.RecordBatchReader.from_batches(batch.schema, failing()), tmp_path / "out.seq")
    with pytest.raises(marfil.MarfilError, match="out of range for i8"):
        marfil.write(pa.Table.from_batches([batch] * 50), tmp_path / "out.seq", value_schema="n:i8")
    assert not list(tmp_path.iterdir())


def test_migrate_returns_its_summary(tmp_path):
    (tmp_path / "in").mkdir()
    marfil.write(pa.table({"n": [1, 2]}), tmp_path / "in" / "a.seq")
    assert marfil.migrate(tmp_path / "in", tmp_path / "out")["total"]["rows"] == 2
    next((tmp_path / "out").rglob("*.parquet")).unlink()
    with pytest.raises(marfil.MarfilError) as failure:
        marfil.migrate(tmp_path / "in", tmp_path / "out", check=True)
    assert failure.value.result["ok"] is False
