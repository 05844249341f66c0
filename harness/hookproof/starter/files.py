"""Write the starter files, and never over one that exists."""

import json
import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from hookproof.core.config import FILE as CONFIG
from hookproof.core.errors import UsageError
from hookproof.core.git import repository_of
from hookproof.core.nested import plugins_below
from hookproof.sandbox.lab import Lab
from hookproof.scenarios import SUFFIXES
from hookproof.scenarios.casting import Candidate, players_at, server_player
from hookproof.scenarios.validation import SCHEMA_FILE
from hookproof.starter.scenario import first_scenario
from hookproof.starter.source import requirement

_SCHEMA = "hookproof.schema.json"
_TEMPLATES = Path(__file__).parent


def write_starter(path: str, mcp: str | None, isolation: str | None) -> Iterator[str]:
    """Gives the lines to show."""
    if not os.path.exists(path):
        raise UsageError(f"{path} does not exist")
    candidates = [server_player(mcp, Path(path))] if mcp else _plugins_in(path)
    target = candidates[0][0]
    given = Path(path).resolve()
    top = repository_of(given) or (given if given.is_dir() else target.root)
    tests = target.root / "tests"
    scenario, notes = tests / f"starter{SUFFIXES[0]}", []
    files = {}
    if not os.path.lexists(scenario):
        with Lab(isolation) as lab:
            text, obstacle = first_scenario(candidates[0], tests, lab)
        files[scenario] = _head(candidates, mcp, tests) + text
        notes += [f"The starter scenario does not pass yet: {obstacle}"] if obstacle else []
    if mcp and target.root != top:
        raise UsageError(
            "run `hookproof init --mcp` in the repository's top folder, where the gate will start it"
        )
    checked = os.path.relpath(given, top)
    targets = [
        checked,
        *([os.path.relpath(tests, top)] if given.is_file() else []),
        *(["--mcp", mcp] if mcp else []),
    ]
    needs_bun = any(each.surface == "opencode" for each, _ in candidates)
    files |= {
        scenario: files.get(scenario, ""),
        tests / _SCHEMA: SCHEMA_FILE.read_text(encoding="utf-8"),
        target.root / CONFIG: _filled("config"),
        top / "noxfile.py": _filled(
            "noxfile", requirement=json.dumps(requirement()), targets=json.dumps(targets)
        ),
        top / ".github/workflows/hookproof.yml": _filled(
            "workflow", branch=_main_branch(top), more="\n          npm install -g bun@1.4.4" * needs_bun
        ),
    }
    for file, text in files.items():
        is_new = _write_new(file, text)
        yield f"wrote  {os.path.relpath(file)}" if is_new else f"kept   {os.path.relpath(file)}, which exists"
        if file.name == "noxfile.py":
            notes += _about_nox(file, is_new, targets)
    yield from ("", *notes, "Next: `nox -s contracts`, or `hookproof check`.")


def _plugins_in(path: str) -> list[Candidate]:
    for folder in (path, *(below for below, _ in plugins_below(path))):
        if found := players_at(folder):
            return found
    raise UsageError(f"no plugin found at {path}; for an MCP server, give its command with --mcp")


def _head(candidates: list[Candidate], mcp: str | None, folder: Path) -> str:
    target = candidates[0][0]
    lines = [f"# yaml-language-server: $schema={_SCHEMA}", "format: 1"]
    if mcp:
        lines += [f"mcp: {json.dumps(mcp, ensure_ascii=False)}", "plugin: .."]
    else:
        lines.append(
            f"plugin: {json.dumps(os.path.relpath(Path(target.path).resolve(), folder), ensure_ascii=False)}"
        )
    lines += [f"surface: {target.surface}"] if len(candidates) > 1 else []
    return "\n".join([*lines, "scenarios:\n"])


def _filled(template: str, **values: str) -> str:
    text = (_TEMPLATES / f"{template}.txt").read_text(encoding="utf-8")
    return re.sub(r"@(\w+)@", lambda found: values[found[1]], text)


def _main_branch(top: Path) -> str:
    is_master = (top / ".git/refs/heads/master").exists() and not (top / ".git/refs/heads/main").exists()
    return "master" if is_master else "main"


def _write_new(file: Path, text: str) -> bool:
    try:
        if os.path.lexists(file):
            return False
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("x", encoding="utf-8") as opened:
            opened.write(text)
    except OSError as error:
        raise UsageError(f"cannot write {file}: {error.strerror}") from None
    return True


def _about_nox(file: Path, is_new: bool, targets: list[str]) -> Iterator[str]:
    if is_new and "file:" in requirement():
        yield (
            "noxfile.py installs hookproof from this machine. For CI, "
            "set HOOKPROOF there to a URL that pip can reach."
        )
    elif not is_new and not (file.is_file() and b"contracts" in file.read_bytes()):
        yield (
            "The workflow needs a `contracts` session in your noxfile.py that runs `hookproof check "
            f"{shlex.join(targets)}`."
        )
