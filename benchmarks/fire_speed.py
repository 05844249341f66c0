"""Time `hookproof fire` beside one real, offline `claude --print` in which the same hook stops one tool call.

The real host is timed from its start to its exit, in a sandbox and a home that are ready and warm, against a
scripted model that answers at once. It runs the hook itself, with none of the taps of `check --host real`.

Usage: fire_speed.py PATH_TO_CLAUDE [ROUNDS]
"""

import os
import statistics
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

from check_speed import HOOKPROOF, PLUGIN

from hookproof.engine.lab import Lab
from hookproof.fakes.http import FakeService, Reply, Request
from hookproof.fakes.messages_api import Question
from hookproof.sandbox.box import Sandbox
from hookproof.sandbox.bubblewrap import namespace_obstacle
from hookproof.sandbox.levels import NAMESPACE
from hookproof.sandbox.supervise import Command, run_together
from hookproof.sandbox.toolchain import find_toolchain

LARGEST_SHARE = 0.4
COMMAND = "rm -rf ./hookproof-build"
REASON = "This command cannot be undone."


def scripted_model(request: Request) -> Reply:
    """Calls Bash once, and then repeats what it was told."""
    if not (question := Question.read(request)):
        return Reply()
    has_answered = any(message["role"] == "assistant" for message in question.body["messages"])
    if has_answered or "Bash" not in question.tools:
        return question.reply({"type": "text", "text": " ".join(question.news)})
    return question.reply(
        {"type": "tool_use", "id": "toolu_1", "name": "Bash", "input": {"command": COMMAND}}
    )


def real_seconds(box: Sandbox, claude: str, home: Path, port: int) -> float:
    env = {
        "HOME": str(home),
        "PATH": os.pathsep.join(find_toolchain(["jq"]).folders),
        "ANTHROPIC_API_KEY": "no-key-for-the-scripted-model",
        "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{port}",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }
    argv = [claude, "--print", f"--plugin-dir={PLUGIN}"]
    [done] = run_together(box, [Command(argv, env, home / "project", b"Tidy up.", lambda _: 120)])
    if done.exit != 0 or REASON not in done.stdout:
        sys.exit(f"the hook did not stop the call in the real host: {done.stdout}{done.stderr}")
    return done.seconds


def fire_seconds() -> float:
    argv = [HOOKPROOF, "fire", PLUGIN, "PreToolUse", "--set", f"tool_input.command={COMMAND}"]
    start = time.perf_counter()
    printed = subprocess.run(argv, check=True, capture_output=True, text=True).stdout
    if "tool_denied" not in printed:
        sys.exit(f"the hook did not stop the call: {printed}")
    return time.perf_counter() - start


def main(claude: str, rounds: str = "11") -> int:
    if obstacle := namespace_obstacle():
        print(f"BLOCKED: {obstacle}; {obstacle.hint}")
        return 127
    with (
        Lab(NAMESPACE) as lab,
        lab.sandboxes.open([Path(claude), PLUGIN, *find_toolchain(["jq"]).runtimes]) as (box, home),
        closing(FakeService(scripted_model)) as model,
    ):
        (home / "project").mkdir()
        port = model.listen(box.bind())
        pairs = [(fire_seconds(), real_seconds(box, claude, home, port)) for _ in range(int(rounds) + 1)]
    ours, theirs = (statistics.median(times) for times in zip(*pairs[1:], strict=True))
    verdict = "met" if ours / theirs <= LARGEST_SHARE else "MISSED"
    print(f"hookproof fire          {ours:.3f} s, the median of {rounds} on {os.cpu_count()} cores")
    print(f"claude --print          {theirs:.3f} s, warm, with one tool call")
    print(f"ratio                   {ours / theirs:.2f}x; target at most {LARGEST_SHARE}x: {verdict}")
    return 0 if verdict == "met" else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
