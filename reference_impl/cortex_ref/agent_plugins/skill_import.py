"""Import skills into the Shared Brain. A copy is made aside, checked, and then put in place whole."""

import fcntl
import json
import os
import shutil
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from cortex_ref.agent_plugins.audit import audit
from cortex_ref.agent_plugins.diagnostics import Diagnostic, Refusal
from cortex_ref.agent_plugins.files import open_regular
from cortex_ref.agent_plugins.replace_folder import replace_folder
from cortex_ref.agent_plugins.skills import Skill

MARKER = ".cortex-agent-plugin.json"  # in each copy: whose it is, and which of its files the loader made
FORMAT = 1
_MOVE_IT = "move it away, and load again"


def import_skill(brain: Path, plugin: str, skill: Skill, said: list[Diagnostic]) -> dict[str, str]:
    """Its `status`, which is `installed`, `updated` or `skipped`, and the `path` of the copy."""
    place = brain / "Skills/agent-plugins" / plugin / skill.name
    workshop = brain / "Skills/.staging/agent-plugins"
    draft = workshop / "draft"
    try:
        workshop.mkdir(parents=True, exist_ok=True)
        with (workshop / "lock").open("ab") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            try:
                shutil.rmtree(draft, ignore_errors=True)  # what a killed load left
                if objections := list(audit(_copy(skill, plugin, draft))):
                    for name, fault in objections:
                        said.append(
                            fault.at("entry", "skill-audit-failed", f"skills/{skill.name}/{name}", skill.name)
                        )
                    return {"status": "skipped"}
                archives = brain / "Skills/.archive/agent-plugins" / plugin
                return {"status": _put_in_place(draft, place, archives), "path": str(place)}
            finally:
                shutil.rmtree(draft, ignore_errors=True)
    except Refusal as refusal:
        said.append(refusal.fault.at("entry", "skill-destination-taken", skill.file, skill.name))
    except OSError as error:
        failure = Refusal(f"it cannot be copied: {error}", "put that right, and load again")
        said.append(failure.fault.at("entry", "skill-copy-failed", skill.file, skill.name))
    return {"status": "skipped"}


def _copy(skill: Skill, plugin: str, draft: Path) -> dict[str, Path]:
    draft.mkdir()
    files = {name: source for name, source in skill.files.items() if name.partition("/")[0] != MARKER}
    for name, source in files.items():
        if source.is_dir():
            (draft / name).mkdir()
            continue
        with open(open_regular(source), "rb") as original, (draft / name).open("xb") as copy:
            shutil.copyfileobj(original, copy)
            os.fchmod(copy.fileno(), os.fstat(original.fileno()).st_mode & 0o755)
    marker = {"format": FORMAT, "plugin": plugin, "skill": skill.name, "files": [*files]}
    (draft / MARKER).write_text(json.dumps(marker, indent=1), encoding="ascii")
    return {name: draft / name for name in files}


def _put_in_place(draft: Path, place: Path, archives: Path) -> str:
    if place.parent.is_symlink():
        raise Refusal(f"{place.parent} is a link, which the loader did not make", _MOVE_IT)
    if not os.path.lexists(place):
        place.parent.mkdir(parents=True, exist_ok=True)
        draft.rename(place)
        return "installed"
    for name in _foreign(place, "", _made_by_loader(place)):
        _carry_over(place / name, draft / name)
    archives.mkdir(parents=True, exist_ok=True)
    replace_folder(place, draft, archives / f"{place.name}-{datetime.now(UTC):%Y%m%dT%H%M%S.%fZ}")
    return "updated"


def _made_by_loader(place: Path) -> set[str]:
    foreign = Refusal(f"{place} exists, and the loader did not make it", _MOVE_IT)
    try:
        with open(open_regular(place / MARKER), "rb") as file:
            marker = json.load(file)
        if marker["format"] != FORMAT:
            found = f"has format {marker['format']}, and this release reads format {FORMAT}"
            raise Refusal(f"{place / MARKER} {found}", "upgrade cortex-ref")
        if place.is_symlink() or (marker["plugin"], marker["skill"]) != (place.parent.name, place.name):
            raise foreign
        return {MARKER, *marker["files"]}
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        raise foreign from None


def _foreign(place: Path, prefix: str, own: set[str]) -> Iterator[str]:
    """What someone has added to a copy. The loader makes no links."""
    for name in (prefix + each for each in sorted(os.listdir(place / prefix))):
        is_folder = (place / name).is_dir() and not (place / name).is_symlink()
        inside = list(_foreign(place, f"{name}/", own)) if is_folder else []
        if not inside and (name not in own or (place / name).is_symlink()):
            yield name
        yield from inside


def _carry_over(source: Path, copy: Path) -> None:
    try:
        copy.parent.mkdir(parents=True, exist_ok=True)
        if source.is_dir() and not source.is_symlink():
            copy.mkdir(exist_ok=True)
        elif os.path.lexists(copy):
            raise FileExistsError
        else:
            shutil.copy2(source, copy, follow_symlinks=False)
    except (FileExistsError, NotADirectoryError):
        raise Refusal(f"it would replace {source}, which the loader did not make", _MOVE_IT) from None
