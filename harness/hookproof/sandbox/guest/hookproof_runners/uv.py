"""uv and uvx: run the real one offline, on a cache of the sandbox's own that links to the prepared one."""

import json
import os
import subprocess
import sys
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from .calls import RunnerCall, script_metadata

INDEXES = "uv-indexes.json"  # the variables that name the indexes which filled the cache
_SAYS_WHAT_THE_COMMAND_IS = ("--script", "-s", "--gui-script", "--module", "-m", "--from")
_OF_ONE_MACHINE = (".", "interpreter-", "files-")
_NOTHING = ("python", "-S", "-c", "")


def command_for(
    call: RunnerCall, argv: list[str], env: dict[str, str], cache: str, scratch: str
) -> tuple[list[str], str | None]:
    """What to run, and what is not prepared. It changes `env`."""
    env.update(
        UV_CACHE_DIR=_own_cache(Path(cache, "uv"), Path(scratch)),
        UV_LINK_MODE="symlink",
        UV_PYTHON_DOWNLOADS="never",
        UV_PYTHON_INSTALL_DIR=f"{cache}/python" if os.path.isdir(f"{cache}/python") else f"{scratch}/python",
    )
    with suppress(OSError, ValueError):
        env.update(json.loads(Path(cache, INDEXES).read_bytes()))
    start = [argv[0], "--offline"]

    def complaint(*arguments: str) -> str:
        untraced = {
            name: value for name, value in env.items() if name not in ("PYTHONPATH", "HOOKPROOF_NOTES")
        }
        done = subprocess.run(
            [*start, *arguments], env=untraced, stdin=subprocess.DEVNULL, capture_output=True
        )
        return (done.stderr.decode(errors="replace") or "uv failed\n") if done.returncode else ""

    # uv's exit code does not tell its own failure from its command's, so it first sets up with no command.
    action = [] if argv[0].endswith("uvx") else ["tool", "run"] if call.action == "tool" else [call.action]
    with suppress(tomllib.TOMLDecodeError):  # like a bad option or path, that is the plugin's mistake
        for trial, needed in _trials(call, action):
            said = complaint(*trial)
            if said and _has_its_folders(call) and not complaint(*action, *_options(call), "--help"):
                sys.stderr.write(said)
                return argv, needed
    return [*start, *argv[1:]], None


def _trials(call: RunnerCall, action: list[str]) -> Iterator[tuple[list[str], str]]:
    """Each makes an environment that the call needs. With it comes the file or package that asks for it."""
    options, added = _options(call), call.values("--with", "-w")
    script = Path(*call.values("--directory")[-1:], *call.command[:1])
    if call.action == "tool":
        yield [*action, *options, "--from", call.packages[-1], *_NOTHING], call.packages[-1]
    elif call.action == "sync":
        yield ["sync", *(_words(*option) for option in call.options), *call.command], "pyproject.toml"
    elif (metadata := _metadata_of(script)) is not None:
        tomllib.loads(metadata)
        python = [f"--python={version}" for version in call.values("--python", "-p")]
        yield ["sync", *python, "--script", str(script.absolute())], script.name
        if added:
            yield (
                ["run", "--no-project", *python, *(f"--with={a}" for a in added), *_NOTHING],
                added[0],
            )
    else:
        yield ["run", *options, *_NOTHING], added[0] if added else "pyproject.toml"


def _options(call: RunnerCall) -> list[str]:
    return [_words(name, value) for name, value in call.options if name not in _SAYS_WHAT_THE_COMMAND_IS]


def _words(name: str, value: str | None) -> str:
    return f"{name}={value}" if value else name


def _has_its_folders(call: RunnerCall) -> bool:
    return all(map(os.path.exists, call.values("--directory") or call.values("--project")))


def _metadata_of(script: Path) -> str | None:
    with suppress(OSError):
        if script.is_file():
            return script_metadata(script.read_text(encoding="utf-8", errors="replace"))
    return None


def _own_cache(prepared: Path, scratch: Path) -> str:
    """uv writes in its cache on every run. Several hooks may get here at once, and one of them wins."""
    own, draft = scratch / "uv", scratch / f"uv-{os.getpid()}"
    if not own.exists():
        _link_tree(prepared, draft)
        with suppress(OSError):
            draft.rename(own)
    return str(own)


def _link_tree(source: Path, copy: Path, in_a_wheel: bool = False) -> None:
    """Folders that uv may write in are real. A Python package is one link, however many files it has."""
    copy.mkdir(parents=True, exist_ok=True)
    for entry in os.scandir(source) if source.is_dir() else ():
        if not in_a_wheel and (entry.name.endswith(".lock") or entry.name.startswith(_OF_ONE_MACHINE)):
            continue
        if entry.is_symlink():
            (copy / entry.name).symlink_to(os.readlink(entry))
        elif entry.is_dir() and not os.path.exists(f"{entry.path}/__init__.py"):
            _link_tree(Path(entry), copy / entry.name, in_a_wheel or source.name.startswith("archive-"))
        else:
            (copy / entry.name).symlink_to(entry)
