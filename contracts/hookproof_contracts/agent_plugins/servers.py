"""A package's servers in a sandbox, started as the loader starts them."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from cortex_ref.agent_plugins.diagnostics import Pointer, quoted
from cortex_ref.agent_plugins.launch import Entry, prepare_launch, working_folder
from hookproof import Target
from hookproof.engine.server_targets import mcp_config
from hookproof.hosts.mcp.mirror import Mirror
from hookproof.hosts.mcp.server import Launch, Server
from hookproof.sandbox.files import Shipment
from hookproof.sandbox.toolchain import find_toolchain
from hookproof_contracts.agent_plugins.names import CONFIG


def declared_servers(
    target: Target, entries: Mapping[str, Entry], line_of: Callable[[str], int]
) -> list[Server]:
    """Less those that cannot be launched at all."""
    # No client would pass on the variables of hookproof.toml.
    root, config = target.root, replace(mcp_config(target), env={})
    servers = []
    for name, entry in entries.items():
        described = partial(Server, name, CONFIG, line_of(name), config)
        if entry["type"] != "stdio":
            servers.append(described(url=entry["url"]))
        elif not any(launch_faults(entry, root)):
            argv = [
                word.replace("${PLUGIN_ROOT}/", "./") for word in (entry["command"], *entry.get("args", ()))
            ]
            # Only the package's own files: an argument must not open other folders to the sandbox.
            own = [os.path.normpath(word) for word in argv if _is_own_file(root, word)]
            mirror = Mirror(root, declared=own)
            sources = (mirror.sources.root / file for file in mirror.sources.files)
            files = tuple(path.relative_to(root).as_posix() for path in sources if path.is_relative_to(root))
            servers.append(
                described(
                    argv=argv,
                    env=entry.get("env", {}),
                    files=Shipment(root, files, None),
                    lay_out=partial(_lay_out, entry, root, mirror),
                    readable=mirror.readable,
                )
            )
    return servers


def launch_faults(entry: Entry, root: Path) -> Iterator[tuple[Pointer, str, str]]:
    """Where, what completes "The server ...", and the fix."""
    command, env = entry["command"], entry.get("env", {})
    if not all(map(_can_be_passed, (command, *entry.get("args", ()), *env, *env.values()))) or any(
        "=" in name or not name for name in env
    ):
        yield (
            (),
            "has an argument or a variable that no process can be given",
            "remove each NUL, and `=` in a name",
        )
    elif command.startswith("./"):
        if not os.path.isfile(root / command):
            fix = "ship the program; `command` is not split, so give its arguments in `args`"
            yield ("command",), f"names {quoted(command)}, which is no file in the package", fix
        elif not os.access(root / command, os.X_OK):
            yield ("command",), f"names {quoted(command)}, which is not executable", f"chmod +x {command}"
        elif _has_windows_first_line(root / command):
            yield ("command",), f"names {quoted(command)}, whose `#!` line ends in CRLF", "save it with LF"
    elif "$" in command:
        yield (
            ("command",),
            "has a placeholder in `command`, which no client expands",
            "write a name, or ./PATH",
        )
    elif not find_toolchain([command]).which(command):
        on_own_path = (each.replace("${PLUGIN_ROOT}", ".") for each in env.get("PATH", "").split(":"))
        places = (os.path.normpath(f"{folder or '.'}/{command}") for folder in (".", "bin", *on_own_path))
        if own := next((place for place in places if _is_own_file(root, place)), None):
            yield (
                ("command",),
                f"names its own program {quoted(command)} as if it were on PATH",
                f"write ./{own}",
            )
    cwd = entry.get("cwd", "./")
    if not cwd.startswith("${PLUGIN_DATA}") and not os.path.isdir(working_folder(entry, root, root)):
        yield (
            ("cwd",),
            f"starts in {quoted(cwd)}, which is no folder in the package",
            "ship it, with a file in it",
        )


def _is_own_file(root: Path, word: str) -> bool:
    return os.path.isfile(root / word) and Path(os.path.normpath(root / word)).is_relative_to(root)


def _has_windows_first_line(script: Path) -> bool:
    with suppress(OSError), script.open("rb") as file:
        return (line := file.readline(256)).startswith(b"#!") and line.endswith(b"\r\n")
    return False


def _can_be_passed(text: str) -> bool:
    with suppress(UnicodeError):
        return b"\0" not in text.encode()
    return False


def _lay_out(entry: Entry, root: Path, mirror: Mirror, world: Path) -> Launch:
    base, data = world / "my plugins", world / "plugin data"
    mirror.create(base)
    data.mkdir(mode=0o700)
    moved, command = partial(mirror.moved, base), entry["command"]
    install = Path(moved(str(root)))
    try:
        planned = prepare_launch(
            entry, root, data, {"PATH": os.pathsep.join(find_toolchain([command]).folders)}
        )
    except FileNotFoundError:
        return Launch([command], {}, install, install)  # the probe says which program this machine lacks
    usual = {"PYTHONDONTWRITEBYTECODE": "1", "PYTHONUSERBASE": str(mirror.user_base)}
    env = {
        name: moved(value) if name != "PATH" or name in entry.get("env", {}) else value
        for name, value in planned.env.items()
    }
    cwd = Path(moved(str(planned.cwd)))
    return Launch([*map(moved, planned.argv)], usual | env, cwd, install, data, mirror.linked)
