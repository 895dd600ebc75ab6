"""One run of the marfil binary."""

from __future__ import annotations

import contextlib
import functools
import os
import re
import subprocess
import sys
import tempfile
import warnings
import weakref
from collections.abc import Iterator, Mapping, Sequence
from importlib import metadata
from typing import IO, Any, cast

Path = str | os.PathLike[str]

# How long marfil may take to end by itself, or to clean up when told to.
_GRACE_SECONDS = 10
_WARNING = re.compile(r"^.*?\bmarfil[^:\n]*: warning: (.*)\n", re.MULTILINE)
_USAGE_HINT = re.compile(r"^Run '.*' for usage\.\n", re.MULTILINE)


class MarfilError(Exception):
    """A failure, with marfil's message."""

    #: The summary of a migration that has failed in part.
    result: dict[str, Any] | None = None


class MarfilWarning(UserWarning):
    """A warning of marfil's."""


@functools.cache
def _binary() -> str:
    if named := os.environ.get("MARFIL_BINARY"):
        return named
    return next(str(file.locate()) for file in metadata.files("marfil") or [] if file.name in ("marfil", "marfil.exe"))


def _flags(options: Mapping[str, object]) -> Iterator[str]:
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if isinstance(value, Mapping):
            yield from (f"{flag}={key}={item}" for key, item in value.items())
        elif isinstance(value, list | tuple) and name == "columns":
            yield flag + "=" + ",".join('"' + str(column).replace('"', '""') + '"' for column in value)
        elif isinstance(value, list | tuple):
            yield from (f"{flag}={item}" for item in value)
        elif value is True:
            yield flag
        elif value is not None and value is not False:
            yield f"{flag}={value}"


def _widen(pipe: IO[bytes]) -> None:
    """Let each side of a pipe run for longer at a time, where the system allows it."""
    if sys.platform == "linux":
        import fcntl

        with contextlib.suppress(OSError):
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 1 << 20)


def _stop(process: subprocess.Popen[bytes], messages: IO[bytes]) -> None:
    process.terminate()
    for pipe in (process.stdin, process.stdout):
        with contextlib.suppress(OSError):
            if pipe is not None:
                pipe.close()
    try:
        process.wait(_GRACE_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
    messages.close()


class Command:
    """A running command, which is stopped when it is dropped."""

    def __init__(
        self, name: str, options: Mapping[str, object], paths: Sequence[Path], takes_input: bool = False
    ) -> None:
        # A file, since a full pipe of warnings would stall the data.
        self._messages = tempfile.TemporaryFile()
        self._process = subprocess.Popen(
            [_binary(), name, *_flags(options), "--", *paths],
            stdin=subprocess.PIPE if takes_input else subprocess.DEVNULL,
            stdout=None if takes_input else subprocess.PIPE,
            stderr=self._messages,
        )
        self.stdin = cast(IO[bytes], self._process.stdin)
        self.stdout = cast(IO[bytes], self._process.stdout)
        _widen(self.stdin or self.stdout)
        self._stop = weakref.finalize(self, _stop, self._process, self._messages)

    def finish(self) -> None:
        """Wait for the end, pass the warnings on, and raise if the command has failed."""
        try:
            with contextlib.suppress(BrokenPipeError):
                if self._process.stdin is not None:
                    self._process.stdin.close()
            status = self._process.wait()
            self._messages.seek(0)
            messages = self._messages.read().decode(errors="replace")
        finally:
            self._stop()
        for warning in _WARNING.findall(messages):
            warnings.warn(warning, MarfilWarning, stacklevel=3)
        if status != 0:
            cause = _USAGE_HINT.sub("", _WARNING.sub("", messages)).strip()
            raise MarfilError(cause or f"marfil ended with status {status}") from None

    @contextlib.contextmanager
    def explaining(self) -> Iterator[None]:
        """Stop the command if the block fails. Where the command's own end was the cause, raise its message."""
        try:
            yield
        except BaseException as error:
            if self._has_hung_up(error):
                self.finish()
            self._stop()
            raise

    def _has_hung_up(self, error: BaseException) -> bool:
        if self._process.stdout is None:
            return isinstance(error, BrokenPipeError)
        return isinstance(error, Exception) and not self.stdout.read(1)
