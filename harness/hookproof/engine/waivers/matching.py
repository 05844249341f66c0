"""Read waivers, and tell which finding each one covers."""

import os
import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from hookproof.common.schema import Schema
from hookproof.common.volatile import steadied
from hookproof.engine.config import read_toml, refuse_unknown_keys
from hookproof.engine.gate import UNTESTED
from hookproof.engine.registry import installed_hosts
from hookproof.engine.server_targets import is_on_disk
from hookproof.engine.waivers import WAIVERS
from hookproof.model.errors import UsageError
from hookproof.model.results import Result, Target

FORMAT = 1
KEYS = ("contract", "surface", "target", "file", "code", "message", "reason")  # in the order of writing
_HEADER = re.compile(r"""(?m)^[ \t]*\[\[[ \t]*["']?waiver["']?[ \t]*\]\]""")

_LONGEST_CODE = 200  # characters; a longer line holds much besides the fault
_TEXT = {"type": "string", "pattern": r"\S", "description": "be some text"}
_ENTRY = Schema(
    {"type": "object", "required": ["contract", "reason"], "properties": dict.fromkeys(KEYS, _TEXT)}
)
# What differs between two runs that meet the same fault, or after an edit elsewhere.
_VOLATILE = (
    (r"(?:/[^\s/`'\"]+)*/hookproof-\w{8}(?:/\d+)?", "<scratch>"),
    (r"\b0x[0-9a-f]{8,}\b", "<id>"),
    (r"<time>[.,]\d+", "<time>"),
    (r"\b\d+(?:\.\d+)? ?(?:ms|s|seconds)\b", "<duration>"),
    (r"\btmp(?:\.\w{10}|(?=[a-z_]*\d)\w{8})\b", "<temporary>"),
    (r"(?i)\b(lines?|column|pid|process|position) \d+", r"\1 N"),
    (r"(\.(?:[cm]?[jt]sx?|py|\w*sh|json|toml|ya?ml|md|rb|go|rs|c)|\bnode|\bsh): ?\d+(?::\d+)?\b", r"\1:N"),
)


@dataclass(frozen=True)
class Waiver:
    """It covers one finding. A key that is left out fits any, except `target` where there is no `file`."""

    contract: str
    reason: str
    surface: str | None = None
    target: str | None = None
    file: str | None = None
    code: str | None = None  # the text of the line, which unlike its number survives edits elsewhere
    message: str | None = None
    number: int = 0  # its place among the waivers of the file
    line: int | None = field(default=None, compare=False)
    is_orphan: bool = field(
        default=False, compare=False
    )  # its scenario file was read, and lacks its scenario

    def covers(self, found: "Waiver") -> bool:
        fits = all(
            getattr(self, key) in (None, getattr(found, key))
            for key in ("surface", "file", "code", "message")
        )
        # A file's fault is the same however its plugin was named. A server's is its own.
        is_same_target = self.target in (None, found.target) or (self.file and found.surface != "mcp")
        return self.contract == found.contract and fits and bool(is_same_target)

    def has_lost_its_place(self, root: Path) -> bool:
        """Then no run could meet the finding again."""
        return bool(self.file and self.code and self.code not in map(_plain_code, _lines(root / self.file)))


def read_waivers(root: Path) -> list[Waiver]:
    text, values = read_toml(path := root / WAIVERS)
    if values and (type(values.get("format")) is not int or values["format"] != FORMAT):
        raise UsageError(
            f"{path}: it must start with `format = {FORMAT}`, which is what this hookproof reads"
        )
    refuse_unknown_keys(str(path), values, {"format": {}, "waiver": {}})
    entries, starts = values.get("waiver", []), [match.start() for match in _HEADER.finditer(text)]
    if not isinstance(entries, list) or len(entries) != len(starts):
        raise UsageError(f"{path}: begin each waiver, and nothing else, with a line `[[waiver]]`")
    lines = (text.count("\n", 0, start) + 1 for start in starts)
    return [_waiver(root, number, *pair) for number, pair in enumerate(zip(lines, entries, strict=True))]


def _waiver(root: Path, number: int, line: int, entry: dict[str, Any]) -> Waiver:
    where = f"{root / WAIVERS}:{line}"
    refuse_unknown_keys(where, entry, {key: {} for key in KEYS})
    for violation in _ENTRY.violations(entry):
        raise UsageError(f"{where}: {violation.message}")
    plain = {"file": _plain, "target": _plain, "code": _plain_code, "message": _plain_message}
    values = {key: plain.get(key, str.strip)(value) for key, value in entry.items()}
    return Waiver(**values, number=number, line=line, is_orphan=False)


def describe(target: Target, result: Result) -> Waiver:
    """All that a waiver could say of this finding, but for a reason."""
    lines = _lines(target.root / result.file) if result.file and result.line else []
    code = _plain_code("".join(lines[result.line - 1 : result.line])) if result.line else ""
    message = _plain_message(result.message.replace(str(target.root), "<plugin>"))
    file = result.file and _plain(result.file)
    return Waiver(result.contract, "", target.surface, name_of(target), file, code or None, message or None)


def is_telling(found: Waiver, result: Result) -> bool:
    """Whether its `code` is worth storing. Line 1 also stands for a file as a whole."""
    return result.line != 1 and len(found.code or "") <= _LONGEST_CODE


def name_of(target: Target) -> str:
    """What tells it from the other targets of its surface in the same folder."""
    if not is_on_disk(target):
        return _plain(target.path.replace(str(target.root), "."))
    return _plain(Path(os.path.relpath(target.entry or target.root, target.root)).as_posix())


def match(target: Target, waivers: Iterable[Waiver], results: Sequence[Result]) -> dict[int, Waiver]:
    """By the index of the result. Exact waivers choose first, and loose ones take what is left."""
    open_findings = {n: describe(target, r) for n, r in enumerate(results) if r.status in ("fail", "warn")}
    matched: dict[int, Waiver] = {}
    ranked = sorted(waivers, key=lambda w: [w.message, w.code, w.file].count(None))
    # A release may reword a message. The same contract on the same line of code is still the same fault.
    reworded = [(w, replace(w, message=None)) for w in ranked if w.code and w.contract != UNTESTED]
    for waiver, pattern in [*zip(ranked, ranked, strict=True), *reworded]:
        fitting = [n for n, found in open_findings.items() if pattern.covers(found)]
        if fitting and not any(waiver is used for used in matched.values()):
            matched[index := min(fitting, key=lambda n: results[n].status != "fail")] = waiver
            del open_findings[index]
    # The parts of `gate.untested` are shown as one warning, so a waiver that names none is for them all.
    for waiver in (
        w for w in matched.copy().values() if w.contract == UNTESTED and not (w.code or w.message)
    ):
        matched |= {index: waiver for index, found in open_findings.items() if waiver.covers(found)}
    return matched


def _lines(file: Path) -> list[str]:
    with suppress(OSError, ValueError):
        if file.is_file():
            return file.read_bytes().decode("utf-8-sig", errors="replace").split("\n")
    return []


def _plain(text: str) -> str:
    """On one line, in one normal form, and with nothing that UTF-8 cannot hold."""
    return unicodedata.normalize("NFC", " ".join(text.split()).encode(errors="backslashreplace").decode())


def _plain_code(line: str) -> str:
    return _plain(line).rstrip(",; ")


def _plain_message(message: str) -> str:
    message = steadied(_plain(message))
    for pattern, stand_in in _VOLATILE:
        message = re.sub(pattern, stand_in, message)
    versioned = "|".join(map(re.escape, ["Node.js", "Bun", *(host.title for host in installed_hosts())]))
    return re.sub(rf"\b({versioned}) v?\d+(?:\.\d+)+", r"\1", message)
