"""Time `hookproof check` on a small OpenCode plugin beside one real, offline `opencode run` with that plugin.

Usage: opencode_speed.py PATH_TO_OPENCODE [ROUNDS]
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

from hookproof.engine.lab import Lab
from hookproof.fakes.http import FakeService, Reply
from hookproof.model.activity import Request
from hookproof.model.sandbox import Sandbox
from hookproof.sandbox.bubblewrap import namespace_obstacle
from hookproof.sandbox.levels import NAMESPACE
from hookproof.sandbox.supervise import Command, run_together
from hookproof.sandbox.toolchain import find_toolchain

LARGEST_SHARE = 0.25
PLUGIN = Path(__file__).resolve().with_name("opencode-plugin")


def scripted_model(request: Request) -> Reply:
    """Calls bash once, and then says that it is done."""
    asked = json.loads(request.body)
    delta, finish = {"content": "Done."}, "stop"
    if asked.get("tools") and asked["messages"][-1]["role"] != "tool":
        function = {"name": "bash", "arguments": '{"command": "echo hello"}'}
        delta = {"tool_calls": [{"index": 0, "id": "call_1", "type": "function", "function": function}]}
        finish = "tool_calls"
    chunk = {"id": "1", "choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}
    return Reply(200, f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n".encode(), "text/event-stream")


def configure(home: Path, port: int) -> None:
    folder = home / ".config/opencode"
    shutil.copytree(PLUGIN, folder / "plugins")
    options = {"baseURL": f"http://127.0.0.1:{port}/v1", "apiKey": "unused"}
    provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"m": {"tool_call": True}}}
    settings = {"model": "mock/m", "provider": {"mock": provider}, "snapshot": False, "lsp": False}
    # Unless its plugin package looks installed, the host waits for a download to fail.
    package = {"dependencies": {"@opencode-ai/plugin": "*"}}
    files = {
        "opencode.json": settings,
        "package.json": package,
        "package-lock.json": {"packages": {"": package}},
    }
    for name, value in files.items():
        (folder / name).write_text(json.dumps(value))
    (folder / "node_modules").mkdir()


def real_seconds(box: Sandbox, opencode: str, home: Path) -> float:
    offline = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")
    env = {
        "HOME": str(home),
        "PWD": str(home),
        "PATH": os.defpath,
        **{f"OPENCODE_DISABLE_{k}": "1" for k in offline},
    }
    [done] = run_together(box, [Command([opencode, "run", "Say hello."], env, home, b"\n", lambda _: 120)])
    if done.exit != 0 or "Done." not in done.stdout:
        sys.exit(f"opencode run failed: {done.stderr}")
    return done.seconds


def check_seconds() -> float:
    start = time.perf_counter()
    program = Path(sys.executable).with_name("hookproof")
    subprocess.run([program, "check", PLUGIN], check=True, capture_output=True)
    return time.perf_counter() - start


def main(opencode: str, rounds: str = "7") -> int:
    if obstacle := namespace_obstacle():
        print(f"BLOCKED: {obstacle}; {obstacle.hint}")
        return 127
    with (
        Lab(NAMESPACE) as lab,
        lab.sandboxes.open([Path(opencode), *find_toolchain().runtimes]) as (box, home),
        closing(FakeService(scripted_model)) as model,
    ):
        configure(home, model.listen(box.bind()))
        pairs = [(check_seconds(), real_seconds(box, opencode, home)) for _ in range(int(rounds) + 1)]
    if b"Never read .env" not in model.requests[-1].body:
        sys.exit("the real host did not load the plugin")
    ours, theirs = (statistics.median(times) for times in zip(*pairs[1:], strict=True))
    verdict = "met" if ours / theirs <= LARGEST_SHARE else "MISSED"
    print(f"hookproof check         {ours:.3f} s, the median of {rounds} on {os.cpu_count()} cores")
    print(f"opencode run            {theirs:.3f} s, warm, with one tool call")
    print(f"ratio                   {ours / theirs:.3f}; target at most {LARGEST_SHARE}: {verdict}")
    return 0 if verdict == "met" else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
