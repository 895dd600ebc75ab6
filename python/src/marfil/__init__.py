"""Hadoop's files as Arrow tables, with no JVM.

Each function runs the marfil command. A keyword is one of its flags: value_schema="a:i32" is
--value-schema a:i32, True is a flag with no value, a list repeats the flag, and a dict gives NAME=VALUE pairs.
"""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa

from marfil._command import Command, MarfilError, MarfilWarning, Path

__all__ = ["MarfilError", "MarfilWarning", "info", "migrate", "read", "write"]


def read(path: Path | Sequence[Path], **options: object) -> pa.RecordBatchReader:
    """Stream the records of files, folders or a database table, as `marfil convert` reads them.

    A failure raises MarfilError, here or from the reader. Dropping the reader ends the command.
    """
    command = Command("convert", {**options, "output_format": "arrows"}, [*_paths(path), "-"])
    with command.explaining():
        stream = pa.ipc.open_stream(command.stdout)
    return pa.RecordBatchReader.from_batches(stream.schema, _batches(command, stream))


def _batches(command: Command, stream: pa.RecordBatchReader) -> Iterator[pa.RecordBatch]:
    with command.explaining():
        yield from stream
    # Only the exit status tells a whole stream from one that a failure has ended.
    command.finish()


def write(data: object, path: Path, **options: object) -> None:
    """Write anything that offers an Arrow stream, such as a DataFrame, in the format that the path names.

    The output appears whole or not at all.
    """
    batches = pa.RecordBatchReader.from_stream(data)
    command = Command("convert", {**options, "input_format": "arrows"}, ["-", path], takes_input=True)
    # The writer is closed only after the last batch, since marfil refuses a stream without its end mark.
    with command.explaining():
        stream = pa.ipc.new_stream(command.stdin, batches.schema)
        for batch in batches:
            stream.write_batch(batch)
        stream.close()
    command.finish()


def info(path: Path | Sequence[Path], **options: object) -> list[dict[str, Any]]:
    """Describe each file, as `marfil info --json` does."""
    command = Command("info", {**options, "json": True}, _paths(path))
    lines = command.stdout.readlines()
    command.finish()
    return [json.loads(line) for line in lines]


def migrate(source: Path, out: Path, **options: object) -> dict[str, Any]:
    """Move an estate to Parquet, or with check=True or dry_run=True look at it, and return the summary.

    If a file fails or differs, the MarfilError has that summary as its result.
    """
    command = Command("migrate", {"quiet": True, **options, "json": True}, [source, out])
    printed = command.stdout.read()
    try:
        command.finish()
    except MarfilError as error:
        with contextlib.suppress(ValueError):
            error.result = json.loads(printed)
        raise
    summary: dict[str, Any] = json.loads(printed)
    return summary


def _paths(path: Path | Sequence[Path]) -> list[Path]:
    return [path] if isinstance(path, str | os.PathLike) else list(path)
