"""Runs the OpenCode plugin under Bun, one hook at a time, against the real API."""

import json
import os
import shutil
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

import cortex_ref

PLUGIN = Path(cortex_ref.__file__).parent / "plugins" / "opencode" / "cortex.ts"
BUN = shutil.which("bun")
needs_bun = pytest.mark.skipif(not BUN, reason="bun is not on PATH")
PROMPT = "Why do totals round down?"


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return result


class Host:
    def __init__(self, process):
        self.process = process

    def exchange(self, **message):
        print(json.dumps(message), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())

    def call(self, hook, given=None, output=None, awaited=True):
        return self.exchange(hook=hook, input=given, output=output, awaited=awaited)["output"]

    @property
    def logs(self):
        return self.exchange()["logs"]

    def outcome(self, kind):
        """Waits for it, because a hook stops waiting for a slow delivery."""
        prefix = f"[cortex] {kind} delivery "
        lines = wait_until(lambda: [line for line in self.logs if line.startswith(prefix)])
        return lines[-1].removeprefix(prefix)

    def event(self, name, awaited=True, **info):
        event = {"type": name, "properties": {"info": {"id": "s1"} | info}}
        self.call("event", {"event": event}, awaited=awaited)

    def prompt(self, *texts, session="s1"):
        parts = [{"type": "text", "text": text} for text in texts or [PROMPT]]
        self.call("chat.message", {"sessionID": session}, {"parts": parts})

    def tool(self, name, result=None):
        self.call("tool.execute.after", {"tool": name, "sessionID": "s1"}, result or {"output": ""})

    def task(self, answer):
        wrapped = f'<task id="s2" state="completed">\n<task_result>\n{answer}\n</task_result>\n</task>'
        self.tool("task", {"output": wrapped})

    def system(self, session="s1"):
        output = self.call(
            "experimental.chat.system.transform", {"sessionID": session}, {"system": ["Host."]}
        )
        [text] = output["system"]
        return text

    def compact(self, session="s1"):
        output = self.call("experimental.session.compacting", {"sessionID": session}, {"context": []})
        return "\n\n".join(output["context"])


@contextmanager
def running(home, environment, plugin=PLUGIN, directory="shop", sessions=None):
    """On leaving, checks that the plugin printed nothing and does not hold the process open."""
    (home / directory).mkdir(parents=True, exist_ok=True)
    setting = {"directory": str(home / directory), "worktree": "/", "sessions": sessions or {}}
    base = {"PATH": os.defpath, "HOME": str(home), "GIT_CEILING_DIRECTORIES": str(home)}
    argv = [BUN, "--no-env-file", Path(__file__).with_name("driver.ts"), plugin, json.dumps(setting)]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(argv, env=base | environment, cwd=home, encoding="utf-8", **pipes) as process:
        try:
            yield Host(process)
            assert (*process.communicate(timeout=60), process.returncode) == ("", "", 0)
        finally:
            process.kill()
