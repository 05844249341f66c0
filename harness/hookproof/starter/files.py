"""Write the starter files, and never over one that exists."""

import json
import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from hookproof.common.atomic_write import write_whole
from hookproof.common.git import repository_of
from hookproof.engine.config import FILE as CONFIG
from hookproof.engine.lab import Lab
from hookproof.engine.nested_plugins import plugins_below
from hookproof.engine.preparation import declared_at
from hookproof.engine.registry import hosts_of_command_hooks
from hookproof.model.errors import UsageError
from hookproof.scenarios import SUFFIXES
from hookproof.scenarios.binding import Candidate, players_at, server_player
from hookproof.scenarios.validation import SCHEMA_FILE
from hookproof.starter.scenario import first_scenarios
from hookproof.starter.source import EXAMPLE, given_requirement, own_requirement

_SCHEMA = "hookproof.schema.json"
_TEMPLATES = Path(__file__).parent


def write_starter(path: str, mcp: str | None, isolation: str | None, source: str | None) -> Iterator[str]:
    """Gives the lines to show."""
    if not os.path.exists(path):
        raise UsageError(f"{path} does not exist")
    candidates = [server_player(mcp, Path(path))] if mcp else _plugins_in(path)
    target = candidates[0][0]
    given = Path(path).resolve()
    top = repository_of(given) or (given if given.is_dir() else target.root)
    requirement = own_requirement() if source is None else given_requirement(source, top)
    tests = target.root / "tests"
    scenario, notes = tests / f"starter{SUFFIXES[0]}", list[str]()
    files = {}
    if not os.path.lexists(scenario):
        with Lab(isolation) as lab:
            text, notes = first_scenarios(candidates[0], tests, lab)
        files[scenario] = _head(candidates, mcp, tests) + text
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
    declared = declared_at([] if mcp else [path], [mcp] if mcp else [])
    needs_uv = any(each.installer == "uv" for _, dependencies in declared for each in dependencies)
    more = " uv" * needs_uv + "\n          npm install -g bun@1.4.4" * needs_bun
    files |= {
        scenario: files.get(scenario, ""),
        tests / _SCHEMA: SCHEMA_FILE.read_text(encoding="utf-8"),
        target.root / CONFIG: _filled("config"),
        top / "noxfile.py": _filled(
            "noxfile", requirement=_literal(requirement or ""), targets=_literal(targets)
        ),
        top / ".github/workflows/hookproof.yml": _filled("workflow", branch=_main_branch(top), more=more),
    }
    for file, text in files.items():
        is_new = _write_new(file, text)
        yield f"wrote  {os.path.relpath(file)}" if is_new else f"kept   {os.path.relpath(file)}, which exists"
        if file.name == "noxfile.py":
            notes += _about_source(requirement, source) if is_new else _about_own_nox(file, targets, source)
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
    is_one_kind = all(each.surface in hosts_of_command_hooks() for each, _ in candidates)
    lines += [f"surface: {target.surface}"] if candidates[1:] and not is_one_kind else []
    return "\n".join([*lines, "scenarios:\n"])


def _filled(template: str, **values: str) -> str:
    text = (_TEMPLATES / f"{template}.txt").read_text(encoding="utf-8")
    return re.sub(r"@(\w+)@", lambda found: values[found[1]], text)


def _literal(value: str | list[str]) -> str:
    """For Python, which unlike JSON does not join two escaped halves of a character."""
    return json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace").decode()


def _main_branch(top: Path) -> str:
    is_master = (top / ".git/refs/heads/master").exists() and not (top / ".git/refs/heads/main").exists()
    return "master" if is_master else "main"


def _write_new(file: Path, text: str) -> bool:
    if is_new := not os.path.lexists(file):
        write_whole({file: text.encode()})
    return is_new


def _about_source(requirement: str | None, given: str | None) -> Iterator[str]:
    if not requirement:
        yield (
            "CI cannot install hookproof yet, since this copy has no git URL or origin. "
            f"Set HOOKPROOF in noxfile.py to a URL such as {EXAMPLE}, or delete that file and run "
            "`hookproof init --from URL`."
        )
        return
    yield f"noxfile.py installs {requirement}"
    if given and "://" in given and given.strip() != requirement:
        yield "The URL's credentials and query are left out. CI can give them in HOOKPROOF_REQUIREMENT."
    if "file:" in requirement or os.path.isabs(requirement):
        yield "That is on this machine. For CI, set HOOKPROOF there to a URL that pip can reach."
    elif "ssh://" in requirement:
        yield "CI needs an SSH key for that, or an https:// URL in its place."


def _about_own_nox(file: Path, targets: list[str], given: str | None) -> Iterator[str]:
    text = file.read_text(encoding="utf-8", errors="replace") if file.is_file() else ""
    if "contracts" not in text:
        yield (
            "The workflow needs a `contracts` session in your noxfile.py that runs `hookproof check "
            f"{shlex.join(targets)}`."
        )
    if "prepare" not in text:
        yield "The workflow also calls a `prepare` session, which should run `hookproof prepare` on the same."
    if re.search(r"""["']hookproof *[=<>~]=""", text):
        yield (
            "Your noxfile.py installs hookproof by name, and that name is not ours on any index. "
            f"Put a URL such as {EXAMPLE} in its place."
        )
    if given:
        yield "--from was not used, since noxfile.py exists."
