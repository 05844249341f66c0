"""A plugin's skills, `skills/NAME/SKILL.md`, and its prompts, the files under `prompts/`."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from cortex_ref.agent_plugins.diagnostics import Refusal, printable
from cortex_ref.agent_plugins.files import locate, read_text
from cortex_ref.agent_plugins.frontmatter import parse_frontmatter
from cortex_ref.sdk.assets import files_below
from cortex_ref.sdk.manifest import SdkManifest

Kind = Literal["skills", "prompts"]  # the folder, and the word in `provides`
KINDS: tuple[Kind, ...] = ("skills", "prompts")
ARGUMENTS = "${ARGS}"
_SKILL = "SKILL.md"
_LONGEST_DESCRIPTION = 200  # of a prompt, which has only its first line for one


@dataclass(frozen=True)
class Text:
    kind: Kind
    name: str
    description: str
    body: str
    for_user: bool = True
    for_model: bool = False

    def rendered(self, arguments: str) -> str:
        return self.body.replace(ARGUMENTS, arguments)


@dataclass(frozen=True)
class Flaw:
    """Why a file is not served."""

    file: str
    line: int | None
    message: str
    fix: str

    def __str__(self) -> str:
        return f"{self.file} is left out: {self.message}; {self.fix}"


def texts_of(root: Path, manifest: SdkManifest) -> tuple[list[Text], list[Flaw]]:
    """Those that the plugin provides."""
    read = [each for kind in KINDS if kind in manifest.capabilities.provides for each in read_all(root, kind)]
    return [each for each in read if isinstance(each, Text)], [
        each for each in read if isinstance(each, Flaw)
    ]


def read_all(root: Path, kind: Kind) -> Iterator[Text | Flaw]:
    root, taken = root.resolve(), dict[str, str]()
    try:
        files = sorted(name for name, _ in files_below(root, kind) if name != kind)
    except OSError as error:
        yield Flaw(kind, None, f"it cannot be read: {error.strerror}", "make it readable")
        return
    for file in files:
        try:
            if text := _skill(root, file, files) if kind == "skills" else _prompt(root, file):
                if (first := taken.setdefault(text.name, file)) != file:
                    raise Refusal(f"{first} has the name `{text.name}` too", "rename one")
                yield text
        except Refusal as refusal:
            fault = refusal.fault
            yield Flaw(printable(file), fault.line, printable(fault.message), fault.fix)


def _skill(root: Path, file: str, files: list[str]) -> Text | None:
    _, folder, *below = file.split("/")
    if below != [_SKILL]:
        # The files beside a skill are its own business.
        if f"skills/{folder}/{_SKILL}" not in files and _is_meant_as_a_skill(root, file):
            raise Refusal(f"a skill is read only from skills/NAME/{_SKILL}", "move or rename it")
        return None
    header = parse_frontmatter(_read(root, file))
    fields, line = header.fields, header.lines.get("description", 1)
    if not isinstance(description := fields.get("description"), str):
        raise Refusal(
            "the frontmatter has no text as its `description`", "write `description: ...`", line=line
        )
    name, when = fields.get("name"), fields.get("when_to_use")
    return Text(
        "skills",
        name if isinstance(name, str) and name else printable(folder),
        f"{description.strip().rstrip('.')}. When to use: {when.strip()}"
        if isinstance(when, str)
        else description.strip(),
        header.body.strip(),
        for_user=fields.get("user_invocable") is not False,
        for_model=fields.get("agent_invocable") is not False,
    )


def _is_meant_as_a_skill(root: Path, file: str) -> bool:
    if os.path.basename(file).lower() == _SKILL.lower():
        return True
    try:
        is_flat = file.count("/") == 1 and file.endswith(".md") and not _is_readme(file)
        return is_flat and "description" in parse_frontmatter(_read(root, file)).fields
    except Refusal:
        return False


def _prompt(root: Path, file: str) -> Text | None:
    if _is_readme(file):
        return None
    if not (body := _read(root, file, "utf-8-sig").strip()):
        raise Refusal("it is empty", "fill it in, or remove it")
    name = printable(os.path.splitext(file.removeprefix("prompts/"))[0])
    return Text("prompts", name, body.partition("\n")[0].strip("# \r")[:_LONGEST_DESCRIPTION], body)


def _is_readme(file: str) -> bool:
    return os.path.basename(file).lower().partition(".")[0] == "readme"


def _read(root: Path, file: str, encoding: str = "utf-8") -> str:
    """By default a byte order mark is refused, as upstream refuses it in a skill."""
    return read_text(locate(root, file, ""), file, "", encoding)
