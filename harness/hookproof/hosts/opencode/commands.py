"""The slash commands that a project's and a user's files declare."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from hookproof.hosts.opencode.discover import CONFIG_FILES, read_object

_FRONTMATTER = re.compile(r"---\r?\n(.*?)^---\r?$", re.DOTALL | re.MULTILINE)


def declared_commands(home: Path, project: Path) -> dict[str, Any]:
    """By name, as the host's configuration holds them. The project's outrank the user's."""
    user = home / ".config/opencode"
    found = (_in_config(user), _in_markdown(user), _in_config(project), _in_markdown(project / ".opencode"))
    return {name: command for some in found for name, command in some}


def _in_config(folder: Path) -> Iterator[tuple[str, Any]]:
    for name in CONFIG_FILES:
        commands = read_object(folder / name).get("command")
        yield from commands.items() if isinstance(commands, dict) else ()


def _in_markdown(folder: Path) -> Iterator[tuple[str, Any]]:
    import yaml

    for top in (folder / "command", folder / "commands"):
        for file in sorted(filter(os.path.isfile, top.rglob("*.md"))):
            with suppress(OSError):
                text, fields = file.read_text(errors="replace"), None
                if head := _FRONTMATTER.match(text):
                    text = text[head.end() :]
                    with suppress(yaml.YAMLError):
                        fields = yaml.safe_load(head[1])
                plain = fields.items() if isinstance(fields, dict) else ()
                command = {str(key): value for key, value in plain if isinstance(value, str | bool)}
                yield file.relative_to(top).with_suffix("").as_posix(), command | {"template": text.strip()}
