"""The build backend: it has the release tool build this machine's wheel, which needs Go."""

from __future__ import annotations

import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    """Build the wheel, and return its name."""
    if shutil.which("go") is None:
        raise RuntimeError("building marfil needs Go 1.26 on PATH; a released wheel needs none")
    command = ["go", "run", "./tools/release", "--wheel-only", "--out", str(Path(wheel_directory).resolve())]
    built = subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True)
    return Path(built.stdout.strip()).name
