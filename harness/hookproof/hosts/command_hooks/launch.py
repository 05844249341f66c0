"""How the host starts a handler: its command line, its variables, or its HTTP request."""

import re
from collections.abc import Mapping
from pathlib import Path
from shlex import quote
from urllib.parse import urlsplit

from hookproof.fakes.http import FakeService
from hookproof.hosts.command_hooks.fact_tables import HostVariables
from hookproof.hosts.command_hooks.plugin import Hook, LoadedPlugin
from hookproof.hosts.command_hooks.trace import WorldPaths
from hookproof.model.activity import Completed, Ending, Request
from hookproof.model.scenario import Event


def plugin_variables(handler: Hook) -> list[str]:
    """Those of the plugin's own variables and placeholders that this handler gets."""
    return [*handler.host_facts.variables.named(root=handler.root, data=handler.origin == "plugin" or None)]


def folders_of(handler: Hook, places: WorldPaths) -> dict[str, str]:
    """By the name of each variable or placeholder that gives this handler a folder."""
    folders = handler.host_facts.variables.named(
        root=None if handler.root is None else places.install / handler.root,
        data=places.data if handler.origin == "plugin" else None,
        project=places.project,
        hooks_folder=(places.install / handler.file).parent,
    )
    return {name: str(folder) for name, folder in folders.items()}


def plugin_environment(handler: Hook, places: WorldPaths) -> dict[str, str]:
    names, folders = handler.host_facts.variables, folders_of(handler, places)
    left_out = (*names.text_only, *names.named(project=True))  # the session has the project's
    own = {name: folder for name, folder in folders.items() if name not in left_out}
    return {**own, **handler.spec.get("env", {})}


def project_variables(names: HostVariables, places: WorldPaths) -> dict[str, str]:
    own = names.named(project=str(places.project))
    return {name: folder for name, folder in own.items() if name not in names.text_only}


def working_folder(handler: Hook, places: WorldPaths, event: Event) -> Path:
    if "cwd" in handler.spec:
        return places.project / _with_folders(handler, str(handler.spec["cwd"]), places)
    return places.install if handler.starts_in_plugin else places.cwd_during(event)


def _with_folders(handler: Hook, text: str, places: WorldPaths) -> str:
    folders = folders_of(handler, places)
    for name in handler.host_facts.variables.replaced if handler.origin == "plugin" else ():
        text = text.replace(f"${{{name}}}", folders[name])
    return text


def why_not_simulated(handler: Hook) -> str | None:
    if handler.type in ("prompt", "agent"):
        return f"`{handler.type}` handlers need a model, so they are validated and not run"
    if handler.type == "mcp_tool":
        return "`mcp_tool` handlers are validated here, and `hookproof fire` runs them"
    return None


def command_line(
    handler: Hook, plugin: LoadedPlugin, places: WorldPaths, env: Mapping[str, str]
) -> list[str]:
    words = [handler.spec["command"], *handler.spec.get("args", ())]
    if plugin.scope == "user":
        words = [word.replace(f"{Path.home()}/", f"{places.home}/") for word in words]
    if handler.exec_form:
        pattern = re.compile(rf"\$\{{({'|'.join(plugin.facts.variables.placeholders)})\}}")
        return [pattern.sub(lambda match: env.get(match[1], match[0]), word) for word in words]
    if handler.spec.get("shell") == "powershell":
        return ["pwsh", "-NoProfile", "-Command", words[0]]
    text = _with_folders(handler, words[0], places)
    for name in plugin.facts.variables.quoted:
        text = text.replace(f"${name}", quote(env.get(name, "")))
    return [plugin.facts.launch.shell, "-c", text]


def post(handler: Hook, body: bytes, env: Mapping[str, str], service: FakeService, *, up: bool) -> Completed:
    """An `http` handler, told as the command that would have the same effect."""
    url = handler.spec["url"]
    try:
        aim = urlsplit(url)
        port = aim.port or (443 if aim.scheme == "https" else 80)
    except ValueError as error:
        return Completed(stderr=f"{url}: {error}", exit=1)
    allowed = {name: env.get(name, "") for name in handler.spec.get("allowedEnvVars", ())}
    headers = {
        name.lower(): re.sub(r"\$\{?(\w+)\}?", lambda match: allowed.get(match[1], ""), value)
        for name, value in {"Content-Type": "application/json", **handler.spec.get("headers", {})}.items()
    }
    target = (aim.path or "/") + (f"?{aim.query}" if aim.query else "")
    reply = service.answer(Request("POST", aim.hostname or "", port, target, headers, body)) if up else None
    if reply is None or reply.raw:
        return Completed(stderr=f"cannot reach {url}", exit=1)
    if reply.stall:
        return Completed(exit=None, ending=Ending.OUT_OF_TIME, seconds=handler.timeout)
    text = reply.body.decode(errors="replace").strip()
    if not 200 <= reply.status < 300:
        return Completed(stderr=f"HTTP {reply.status} from {url}", exit=1)
    if text and not text.startswith("{"):
        return Completed(stderr=f"an HTTP hook must return JSON, not: {text}", exit=1)
    return Completed(stdout=text)
