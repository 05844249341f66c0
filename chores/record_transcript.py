"""Record the transcript that `hookproof replay` is tested on: `python -m chores.record_transcript FOLDER`.

The real Claude Code runs in the namespace sandbox, against the scripted model.
"""

import json
import os
import re
import sys
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest.mock import patch

from hookproof.engine.lab import REAL, Lab
from hookproof.fakes.http import Reply
from hookproof.fakes.messages_api import Question
from hookproof.hosts.claude_code.experiments.probe_plugin import ProbePlugin
from hookproof.hosts.claude_code.real.calls import uses_for
from hookproof.hosts.claude_code.real.host import RealHost
from hookproof.hosts.claude_code.real.journal import UserAction
from hookproof.hosts.claude_code.real.session import RealSession
from hookproof.hosts.command_hooks.scenario import HookScenario, HookWorld, ToolCall, UserPermissions
from hookproof.hosts.opencode.scenario import IMAGE
from hookproof.model.scenario import Event

_GUARD = "grep -q 'rm -rf' && echo 'Too risky.' >&2 && exit 2; exit 0"
_HOOKS = {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": _GUARD}]}]}
_LONGEST_OTHER_RECORD = 600  # characters; the longer ones hold the host's own prompts
_reply = Question.reply


def _bash(command: str, output: str = "", *, fails: bool = False) -> ToolCall:
    return ToolCall("Bash", {"tool_input.command": command, "tool_response.stdout": output}, fails)


def _with_a_parallel_call(question: Question, block: Mapping[str, Any], *more: Any) -> Reply:
    """The scripted model gives one block at a time, so a Glob is given a second."""
    reply = _reply(question, block, *more)
    if block.get("name") != "Glob":
        return reply
    other = _reply(question, {**block, "id": "toolu_parallel", "name": "Grep", "input": {"pattern": "print"}})
    own, added = reply.body.split(b"\n\n"), other.body.replace(b'"index": 0', b'"index": 1').split(b"\n\n")
    return replace(reply, body=b"\n\n".join([*own[:4], *added[1:4], *own[4:]]))


def _converse(session: RealSession) -> None:
    def say(prompt: Any, *calls: ToolCall) -> None:
        uses = list(uses_for(calls, session.driver.setting.places))
        session.say(prompt, UserAction(lambda payload, _: Event(payload["hook_event_name"]), uses))

    session.open()
    write = ToolCall("Write", {"tool_input.file_path": ".env", "tool_input.content": "DEBUG=1\n"})
    say("Set up the project", _bash("ls", "app.py"), write, ToolCall("Glob"))
    say("Clean up", _bash("make clean", fails=True), _bash("rm -rf build"))
    say("/probe:hello world")
    image = {"type": "base64", "media_type": "image/png", "data": IMAGE["url"].partition(",")[2]}
    say([{"type": "text", "text": "What is this?"}, {"type": "image", "source": image}])
    say("Have a look around", ToolCall("Agent", inner=[_bash("git status", "clean")]))
    session.compact(UserAction())
    say("Go on", _bash("git push"))
    session.end(UserAction())


def _is_kept(line: str) -> bool:
    return len(line) < _LONGEST_OTHER_RECORD or json.loads(line)["type"] in ("user", "assistant", "system")


def main(folder: Path) -> None:
    world = HookWorld(permissions=UserPermissions(answer="allow"))
    with Lab(host=REAL) as lab, patch.object(Question, "reply", _with_a_parallel_call):
        host = ProbePlugin(lab).host(_HOOKS)
        assert isinstance(host, RealHost)
        with host.session(HookScenario("transcript", [Event("UserPromptExpansion")], world)) as session:
            _converse(session)
            places, name = session.driver.setting.places, session.driver.session
            [own] = places.transcripts.iterdir()
            neutral = {
                str(places.home): "/home/user",
                str(places.world): "/scratch",
                own.name: "-home-user-project",
            }
            for file in sorted([*own.rglob("*.jsonl"), *own.rglob("*.meta.json")]):
                lines = file.read_text().splitlines(keepends=True)
                text = "".join(filter(_is_kept, lines))
                for real, stand_in in neutral.items():
                    text = text.replace(real, stand_in)
                copy = folder / os.path.relpath(file, own).replace(name, "session")
                copy.parent.mkdir(parents=True, exist_ok=True)
                copy.write_text(re.sub(r"/tmp/claude-\d+", "/tmp/claude-1000", text))
            fired = [[seen.name, seen.payload.get("tool_name")] for seen in session.driver.sightings]
            (folder / "fired.json").write_text(json.dumps(fired) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
