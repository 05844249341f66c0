"""Where in the plugin's code something happened."""

import os
import re
from collections.abc import Iterator, Sequence

from hookproof.diagnosis.crashes import places_in
from hookproof.hosts.command_hooks.host import HookHost
from hookproof.hosts.command_hooks.plugin import Hook
from hookproof.hosts.command_hooks.trace import HookRun
from hookproof.model.activity import Frame
from hookproof.source.syntax import Script

Place = tuple[str, int]


def entry_script(host: HookHost, handler: Hook) -> Script:
    return next((script for script in host.scripts[handler] if not script.inline), handler.script)


def find_text(host: HookHost, handler: Hook, *patterns: str) -> Place | None:
    """The first line of code that matches, trying the patterns in order."""
    for pattern in patterns:
        for script in sorted(host.scripts[handler], key=lambda script: script is handler.script):
            if found := re.search(pattern, script.code):
                return script.file, script.line_of_offset(found.start())
    return None


def place_of_pattern(host: HookHost, handler: Hook, *patterns: str) -> Place:
    script = entry_script(host, handler)
    return find_text(host, handler, *patterns) or (script.file, script.first_line)


def place_of_text(host: HookHost, handler: Hook, *texts: str) -> Place:
    return place_of_pattern(host, handler, *(rf"(?<!\w){re.escape(text)}(?!\w)" for text in texts if text))


def place_of_wording(host: HookHost, handler: Hook, said: str, *otherwise: str) -> Place:
    """Where a message is written: the longest start of it that the code holds."""
    words = re.findall(r"\w+", said[:200])[:5]
    starts = (r"\W+".join(words[:count]) for count in range(len(words), 0, -1))
    return place_of_pattern(host, handler, *starts, *otherwise)


def place_of_frames(host: HookHost, run: HookRun, frames: Sequence[Frame], name: str) -> Place:
    """The innermost line that spells `name`, so that a helper is not blamed for its caller."""
    lines = list(_lines(host, run, frames))
    if lines and not name:
        return lines[0][0]
    spelled = next(
        (place for place, code in lines if re.search(rf"(?<!\w){re.escape(name)}(?!\w)", code)), None
    )
    quoted = rf"""["'`]{re.escape(name)}["'`]"""
    fallback = lines[0][0] if lines else place_of_text(host, run.handler, name)
    return spelled or find_text(host, run.handler, quoted) or fallback


def _lines(host: HookHost, run: HookRun, frames: Sequence[Frame]) -> Iterator[tuple[Place, str]]:
    for path, number in frames:
        file = os.path.relpath(path, run.places.install)
        is_inline = path.startswith("<")
        for script in host.scripts[run.handler]:
            if (
                (script.inline and script.language != "bash")
                if is_inline
                else script.file == file and not script.inline
            ):
                code = "".join(script.text.split("\n")[number - 1 : number])
                yield (script.file, script.line_at(number - 1)), code


def place_of_error(host: HookHost, run: HookRun, *otherwise: str) -> Place:
    """The plugin's line that an interpreter names on stderr."""
    stderr = run.completed.stderr[-20_000:].replace("%20", " ")
    named = places_in(stderr, re.escape(str(run.places.install)) + r'/([^"\n:]+)')
    # A shell names a script as the command did, which may be from the working folder.
    for path, line in (*named, *places_in(stderr, r"(?m)^([^\n:]+)(?=: line \d)")):
        if (file := os.path.normpath(path)) in host.plugin.files and line:
            return file, line
    # A runtime's report holds none of the hook's own words.
    said = "" if run.notes.uncaught else run.completed.stderr
    return place_of_wording(host, run.handler, said, *otherwise)
