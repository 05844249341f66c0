"""Programs at the front of a plugin's PATH: fakes, recording shims, and tripwires for missing tools."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from shlex import quote

from hookproof.sandbox.box import GUEST
from hookproof.sandbox.toolchain import Toolchain

_RECORD_ARGV = """\
note=${{HOOKPROOF_NOTES-/nowhere}}/$$
printf '%s\\0' {name} "$@" 2>/dev/null >"$note.argv" || note=/dev/null/
"""


@dataclass(frozen=True)
class FakeBinary:
    """Records its arguments and standard input, then answers as told."""

    name: str
    stdout: str = ""
    stderr: str = ""
    exit: int = 0
    reads_stdin: bool = True

    def script(self) -> str:
        keep_stdin = 'command -p cat >"$note.stdin"\n' if self.reads_stdin else ""
        answer = f"printf %s {quote(self.stdout)}\nprintf %s {quote(self.stderr)} >&2\nexit {self.exit}\n"
        return _RECORD_ARGV.format(name=quote(self.name)) + keep_stdin + answer


def install_binaries(
    folder: Path,
    toolchain: Toolchain,
    fakes: Iterable[FakeBinary] = (),
    tripwires: Iterable[str] = (),
    *,
    records_jq: bool = True,
) -> None:
    """`tripwires` are missing programs. Each fails as if it were absent, and notes that it was called."""
    scripts = {name: _tripwire(name) for name in tripwires} | _shims(toolchain)
    if not records_jq and toolchain.which("jq"):
        scripts.pop("jq", None)
    _write(folder, scripts)
    install_fakes(folder, fakes)


def install_fakes(folder: Path, fakes: Iterable[FakeBinary]) -> None:
    folder.mkdir(exist_ok=True)
    _write(folder, {fake.name: fake.script() for fake in fakes})


def _write(folder: Path, scripts: Mapping[str, str]) -> None:
    for name, script in scripts.items():
        (folder / name).write_text(f"#!/bin/sh\n{script}", encoding="utf-8")
        (folder / name).chmod(0o755)


def _tripwire(name: str) -> str:
    return (
        f"printf '%s\\0' {quote(name)} '' 0 2>/dev/null >\"${{HOOKPROOF_NOTES-/nowhere}}/$$.missing\"\n"
        f"printf '%s: command not found\\n' {quote(name)} >&2\nexit 127\n"
    )


def _shims(toolchain: Toolchain) -> dict[str, str]:
    shims = {}
    if curl := toolchain.which("curl"):
        shims["curl"] = _RECORD_ARGV.format(name="curl") + f'exec {quote(curl)} "$@"\n'
    if (jq := toolchain.which("jq")) and (tee := toolchain.which("tee")):
        shims["jq"] = (
            _RECORD_ARGV.format(name="jq")
            + f'real={quote(jq)} tee={quote(tee)}\n[ "$note" = /dev/null/ ] && exec "$real" "$@"\n'
            + (GUEST / "jq.sh").read_text()
        )
    for name in ("python", "python3"):
        if python := toolchain.which(name):
            # A hook that sets its own PYTHONPATH would otherwise lose the tracer.
            guest = quote(str(GUEST))
            shims[name] = (
                f"case :${{PYTHONPATH-}}: in *:{guest}:*) ;;\n"
                f'*) export PYTHONPATH="${{PYTHONPATH:+$PYTHONPATH:}}"{guest} ;; esac\n'
                f'exec {quote(python)} "$@"\n'
            )
    return shims
