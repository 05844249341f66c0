"""The configuration, files and variables with which the real host starts offline, and quickly."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from hookproof.hosts.opencode import facts
from hookproof.hosts.opencode.discover import (
    CONFIG_FILES,
    listed_modules,
    plugin_folders,
    read_object,
    tool_folders,
)
from hookproof.hosts.opencode.host import GUEST
from hookproof.hosts.opencode.plugin import LoadedPlugin
from hookproof.hosts.opencode.scenario import OpenCodeScenario, Turn
from hookproof.hosts.opencode.stage import WorldPaths

HOST_PORT = 4096  # its usual one, which is free on the sandbox's own loopback
DRIVER = str(GUEST / "real/main.ts")
# The host's own files, which are not the plugin's doing.
HOSTS_FILES = re.compile(
    r"/home/\.(local/(share/opencode/(log|storage|tool-output)|state/opencode)|cache/opencode)/"
)

_SWITCHED_OFF = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS", "FFF")
_MODEL = {"tool_call": True, "limit": {"context": 200_000, "output": 4096}}
_SKILL = "---\nname: notes\ndescription: Keep notes.\n---\nKeep notes.\n"
# The model's commands are not run. The host starts this in place of a shell.
_SHELL = """#!/bin/sh
for command; do :; done
printf %s "$command" >"$0.command"
command -p cat "$0.output"
exit "$(command -p cat "$0.exit")"
"""


def packages_beside(program: str) -> dict[str, Path]:
    """Those that the host would fetch for plugins, if they were installed with it."""
    folders = [folder for folder in Path(program).parents if folder.name == "node_modules"]
    return {name: path for f in folders for name in facts.PROVIDED_PACKAGES if (path := f / name).is_dir()}


def prepare_launch(
    places: WorldPaths, program: str, model_port: int, providers: Iterable[str] = ()
) -> dict[str, str]:
    """Write what the host reads at its start, and give its variables."""
    own, config = places.records.parent, places.home / ".config/opencode"
    _look_installed(config)
    _write(config / "skills/notes/SKILL.md", _SKILL)
    _write(own / "config.json", json.dumps({"plugin": [DRIVER]}))
    # Reading the bundled catalogue costs most of a second for each project.
    _write(own / "models.json", json.dumps({name: _catalogue_entry(name) for name in providers}))
    _write(own / "bash", _SHELL).chmod(0o755)
    _write(places.home / ".cache/opencode/bin/rg", "#!/bin/sh\nexit 1\n").chmod(0o755)  # unless PATH has one
    if not (places.world / "node_modules").is_symlink():  # which would lead to the user's own
        for name, package in packages_beside(program).items():
            (link := places.world / "node_modules" / name).parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(package)
    return {
        **{f"OPENCODE_DISABLE_{feature}": "1" for feature in _SWITCHED_OFF},
        "OPENCODE_EXPERIMENTAL_DISABLE_FILEWATCHER": "1",
        "OPENCODE_DB": ":memory:",
        "OPENCODE_MODELS_PATH": str(own / "models.json"),
        "OPENCODE_CONFIG": str(own / "config.json"),
        "OPENCODE_CONFIG_CONTENT": json.dumps(_overriding(own / "bash", model_port)),
        "BUN_JSC_useFTLJIT": "0",  # the run is over before that compiler would pay
    }


def _catalogue_entry(name: str) -> dict[str, Any]:
    model = {"id": "m", "name": "m", "release_date": "2026-01-01", **_MODEL}
    model |= dict.fromkeys(("attachment", "reasoning", "temperature"), False)
    entry = {"id": name, "name": name, "env": [], "npm": "@ai-sdk/openai-compatible", "models": {"m": model}}
    return entry | {"api": "https://provider.invalid/v1"}


def _overriding(shell: Path, model_port: int) -> dict[str, Any]:
    """What holds whatever the project's own configuration says."""
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "name": "Mock",
        "options": {"baseURL": f"http://127.0.0.1:{model_port}/v1", "apiKey": "unused"},
        "models": {name: {"name": name, **_MODEL} for name in ("m", "gpt-5")},
    }
    return {
        **dict.fromkeys(("model", "small_model"), "mock/m"),
        **dict.fromkeys(("autoupdate", "snapshot", "lsp", "formatter"), False),
        "enabled_providers": ["mock"],
        "provider": {"mock": provider},
        "share": "disabled",
        "shell": str(shell),
    }


def prepare_project(plugin: LoadedPlugin, scenario: OpenCodeScenario, places: WorldPaths) -> dict[str, Any]:
    """The configuration that the host is to read when it opens this project."""
    if plugin.may_use_v2 and any(_listed(plugin, places)):
        _list_for_v2(plugin, places)
    for file, name in plugin.tool_files.items():
        _link_a_tool(places.install / file, name, places.project)
    if (places.project / ".opencode").is_dir():
        _look_installed(places.project / ".opencode")
    for file in CONFIG_FILES:
        _leave_out_packages(places.project / file)
    # `$9` takes the command's arguments, which the host would otherwise append.
    commands = {
        step.command: {"template": "\n".join(p for p in step.parts if isinstance(p, str)) + "$9"}
        for step in scenario.steps
        if isinstance(step, Turn) and step.command and step.arguments is None
    }
    servers: dict[str, Sequence[str]] = {**scenario.world.mcp_servers}
    return {
        "$schema": "https://opencode.ai/config.json",
        "plugin": [DRIVER, *_listed(plugin, places)],
        "command": commands,
        "mcp": {name: {"type": "local", "command": argv, "enabled": True} for name, argv in servers.items()},
    }


def _listed(plugin: LoadedPlugin, places: WorldPaths) -> Iterator[object]:
    """In a project the host finds the plugins by itself. Any other is named as a user would name it."""
    root, entry = plugin.target.root, plugin.target.entry
    if plugin.is_package:
        yield str(places.install / plugin.name_of(root))
    elif not plugin.is_project or (
        entry
        and entry.parent not in plugin_folders(root)
        and entry not in (p for _, p, _ in listed_modules(root))
    ):
        for module in (module for module in plugin.modules if not module.tool):
            path = str(places.install / plugin.name_of(module.path))
            yield path if module.options is None else [path, module.options]


def _list_for_v2(plugin: LoadedPlugin, places: WorldPaths) -> None:
    """That loader reads only the project's and the user's configuration, and has a key of its own."""
    listed = [
        {"package": str(places.install / plugin.name_of(module.path)), "options": module.options or {}}
        for module in plugin.modules
        if not module.tool
    ]
    for file in [file for file in CONFIG_FILES if not (places.project / file).exists()][:1]:
        _write(places.project / file, json.dumps({"plugins": listed}))


def _link_a_tool(file: Path, name: str, project: Path) -> None:
    """No setting names a file of tools, so one from elsewhere has to appear in the project's folder."""
    if not any(path.stem == name for folder in tool_folders(project) for path in folder.iterdir()):
        (link := project / ".opencode/tools" / f"{name}.ts").parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(file)


def _leave_out_packages(file: Path) -> None:
    """The host would try to fetch the other people's plugins that a project lists."""
    config = read_object(file)
    if isinstance(listed := config.get("plugin"), list):
        local = [entry for entry in listed if re.match(r'\[?"\.', json.dumps(entry))]
        if local != listed:
            file.unlink()
            _write(file, json.dumps({**config, "plugin": local}))


def _look_installed(folder: Path) -> None:
    """Or else the host would try to install packages there, and wait for that to fail."""
    declared = read_object(folder / "package.json")
    tables = (table for key, table in declared.items() if key.lower().endswith("dependencies"))
    names = ["@opencode-ai/plugin", *(name for table in tables if isinstance(table, dict) for name in table)]
    if not os.path.lexists(folder / "node_modules"):
        (folder / "node_modules").mkdir()
    (folder / "package-lock.json").unlink(missing_ok=True)
    lock = {"packages": {"": {"dependencies": dict.fromkeys(names, "*")}}}
    _write(folder / "package-lock.json", json.dumps(lock))


def _write(path: Path, text: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path
