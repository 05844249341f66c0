"""The skills in `skills/`, held to the Agent Skills format."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from unicodedata import normalize

from cortex_ref.agent_plugins.diagnostics import Diagnostic, Fault, Refusal, quoted
from cortex_ref.agent_plugins.files import locate, read_text, resolve_within
from cortex_ref.agent_plugins.frontmatter import Frontmatter, parse_frontmatter
from cortex_ref.agent_plugins.resources import Resources

SKILLS = "skills"
SKILL_FILE = "SKILL.md"
_LONGEST = {"name": 64, "description": 1024, "compatibility": 500}
_FIELDS = (*_LONGEST, "license", "allowed-tools", "metadata")


@dataclass(frozen=True)
class Skill:
    name: str  # that of its folder
    frontmatter: Frontmatter
    files: dict[str, Path]  # where each path in the skill leads: a file or a folder in the package

    @property
    def file(self) -> str:
        return f"{SKILLS}/{self.name}/{SKILL_FILE}"


def read_skills(root: Path, said: list[Diagnostic]) -> list[Skill]:
    if not os.path.lexists(root / SKILLS):
        return []
    try:
        names = _listing(locate(root, SKILLS, "6.2", is_folder=True), SKILLS)
    except Refusal as refusal:
        said.append(refusal.fault.at("type", "skills-location-invalid", SKILLS))
        return []
    return [skill for name in names if (skill := _read_skill(root, name, said))]


def _listing(folder: Path, name: str) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError as error:
        raise Refusal(f"{quoted(name)} cannot be read: {error.strerror}", "make it readable") from None


def _read_skill(root: Path, name: str, said: list[Diagnostic]) -> Skill | None:
    folder = f"{SKILLS}/{name}"
    if os.path.isfile(root / folder):
        return None
    code, file = "skill-path-invalid", folder
    try:
        real = resolve_within(root, root / folder, folder)
        if not os.path.exists(real):
            raise Refusal(f"{quoted(folder)} is a link to nothing", "correct the link, or remove it", "7.1")
        # By its listing, since some file systems would answer for `skill.md`.
        if not os.path.isdir(real) or SKILL_FILE not in _listing(real, folder):
            return None
        file = f"{folder}/{SKILL_FILE}"
        path = locate(root, file, "7.1")
        code = "skill-read-failed"
        text = read_text(path, file, "7.1")
        code = "skill-frontmatter-invalid"
        frontmatter = parse_frontmatter(text)
        if faults := list(_faults(frontmatter, name)):
            said += (fault.at("entry", "skill-spec-invalid", file, name) for fault in faults)
            return None
        code = "skill-too-large"
        resources = Resources(root, real, name)
    except Refusal as refusal:
        said.append(refusal.fault.at("entry", code, file, name))
        return None
    for field in (field for field in frontmatter.fields if field not in _FIELDS):
        message = f"{quoted(field)} is no field of the Agent Skills format"
        fault = Fault(message, "move it under `metadata`, as a string", "7.1", line=frontmatter.lines[field])
        said.append(fault.at("ignored", "skill-field-ignored", file, name))
    said += resources.left_out
    return Skill(name, frontmatter, resources.files)


def _faults(frontmatter: Frontmatter, folder: str) -> Iterator[Fault]:
    for field in _FIELDS:
        if field in frontmatter.fields:
            if wrong := _wrong(field, frontmatter.fields[field], folder):
                yield Fault(f"`{field}` {wrong[0]}", wrong[1], "7.1", line=frontmatter.lines[field])
        elif field in ("name", "description"):
            yield Fault(f"the frontmatter has no `{field}`", f"add `{field}: ...`", "7.1", line=1)


def _wrong(field: str, value: object, folder: str) -> tuple[str, str] | None:
    """What is wrong with a field, and the fix."""
    if field == "metadata":
        if isinstance(value, dict) and all(isinstance(each, str) for each in value.values()):
            return None
        return "is not a mapping of strings to strings", "give each key one string; put a number in quotes"
    if not isinstance(value, str):
        is_tools = field == "allowed-tools"
        return "is not a string", "separate the tools with spaces" if is_tools else "write text, in quotes"
    if field in _LONGEST and not value.strip():
        return "is empty", "fill it in"
    if len(value) > _LONGEST.get(field, len(value)):
        return f"has {len(value)} characters", f"shorten it to {_LONGEST[field]}"
    if field != "name":
        return None
    name = normalize("NFKC", value)
    if name != name.lower() or not all(word.isalnum() for word in name.split("-")):
        return f"is not valid: {quoted(value)}", "use lower-case letters and digits, joined by single hyphens"
    if name != normalize("NFKC", folder):
        return f"is {quoted(value)}, and its folder is {quoted(folder)}", "give both the same name"
    return None
