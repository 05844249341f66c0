"""Run an analyser on copies of scripts, in a folder where none of the plugin's settings can be found."""

import json
import os
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hookproof.common.words import excerpt
from hookproof.source.syntax import Script

_LONGEST = 300  # seconds; they take less than one


class AnalyserFailed(Exception):
    """It is missing, or gave no result. The message completes "..., since"."""

    def __init__(self, why: str, hint: str) -> None:
        super().__init__(why)
        self.hint = hint


@dataclass(frozen=True)
class CodeError:
    script: Script
    line: int
    rule: str  # such as "ruff F821"
    message: str
    name: str = ""  # that is undefined
    is_syntax: bool = False


def json_from(title: str, argv: Sequence[str], files: Mapping[str, str]) -> Any:
    """`files` are texts by name."""
    with tempfile.TemporaryDirectory(prefix="hookproof-analysis-") as folder:
        for name, text in files.items():
            Path(folder, name).write_bytes(text.encode(errors="replace"))
        path = os.pathsep.join(filter(os.path.isabs, os.get_exec_path()))
        env = {"PATH": path, "HOME": folder, "LANG": "C.UTF-8"}
        try:
            done = subprocess.run(
                argv, cwd=folder, env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=_LONGEST
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise AnalyserFailed(f"{title} could not be run: {error}", f"install {title} again") from None
    try:
        return json.loads(done.stdout)
    except ValueError:
        said = excerpt((done.stderr or done.stdout).decode(errors="replace"))
        raise AnalyserFailed(f"{title} exited {done.returncode}: {said}", f"update {title}") from None


def without_comments(script: Script) -> str:
    """A comment can switch a rule off, or declare a name that does not exist."""
    data = bytearray(script.text.removeprefix("\ufeff").encode(errors="replace"))
    shift = len(script.text.encode(errors="replace")) - len(data)
    for comment in script.nodes("comment"):
        span = slice(max(comment.start_byte - shift, 0), comment.end_byte - shift)
        data[span] = bytes(byte if byte == 10 else 32 for byte in data[span])
    return data.decode(errors="replace")
