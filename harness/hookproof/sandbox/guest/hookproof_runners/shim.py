"""Called as `shim REAL_RUNNER CACHE SCRATCH ARGUMENT...`. It ends by becoming the runner, or its program."""

import json
import os
import signal
import sys

from . import npx, uv
from .calls import NPM_RUNNERS, runner_call


def main() -> None:
    real, cache, scratch, *arguments = sys.argv[1:]
    argv, env, lacks = [real, *arguments], dict(os.environ), None
    if call := runner_call(argv):
        if os.path.basename(real) in NPM_RUNNERS:
            argv, lacks = npx.command_for(call, argv, env, cache)
        else:
            argv, lacks = uv.command_for(call, argv, env, cache, scratch)
    if lacks:
        _note([os.path.basename(real), *arguments], lacks)
        sys.exit(f"hookproof: the packages for `{lacks}` are not prepared; run `hookproof prepare`")
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores them, and a program would inherit that
        signal.signal(number, signal.SIG_DFL)
    os.execve(argv[0], argv, env)


def _note(argv: list[str], lacks: str) -> None:
    note = {"kind": "unprepared", "argv": argv, "lacks": lacks, "frames": []}
    try:
        with open(f"{os.environ['HOOKPROOF_NOTES']}/{os.getpid()}.runner", "w") as file:
            json.dump(note, file)
    except (KeyError, OSError):
        pass
