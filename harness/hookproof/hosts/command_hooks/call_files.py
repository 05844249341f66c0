"""The file that a tool call is about. No tool runs, so it is written here, for hooks to find."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from hookproof.hosts.command_hooks.dispatch import Dispatcher
from hookproof.hosts.command_hooks.matching import PATH_FIELDS
from hookproof.sandbox.notes import read_note


def prepare_file(dispatcher: Dispatcher, event: str, tool: str, tool_input: Mapping[str, Any]) -> None:
    """A file that is read or edited exists beforehand, and one that was written has its new text.

    The event, the tool and its input have their shared names.
    """
    key = next((key for key in PATH_FIELDS if key in tool_input), None)
    if key is None or (tool == "Write" and event == "PreToolUse"):
        return
    plugin, places = dispatcher.plugin, dispatcher.places
    path = Path(places.cwd, str(tool_input[key]))
    has_text = {"Write": "content", "Edit": "old_string" if event == "PreToolUse" else "new_string"}.get(tool)
    is_the_authors = plugin.scope != "plugin" and plugin.ships(os.path.relpath(path, places.project))
    if tool == "Edit" and dispatcher.scenario.world.extras and (text := read_note(path)) is not None:
        if event == "PostToolUse":
            old, new = str(tool_input["old_string"]), str(tool_input["new_string"])
            dispatcher.write_file(path, text.replace(old, new, -1 if tool_input.get("replace_all") else 1))
    elif not is_the_authors and (has_text or not os.path.exists(path)):
        dispatcher.write_file(path, str(tool_input.get(has_text or "", "{}\n")))
