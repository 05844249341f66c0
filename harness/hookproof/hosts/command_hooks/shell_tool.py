"""How the agent's shell tool starts one of a plugin's own scripts."""

from collections.abc import Mapping

from hookproof.hosts.command_hooks.plugin import LoadedPlugin
from hookproof.hosts.command_hooks.scenario import RunScript
from hookproof.hosts.command_hooks.trace import WorldPaths
from hookproof.sandbox.supervise import Command


def shell_command(
    script: RunScript,
    plugin: LoadedPlugin,
    places: WorldPaths,
    hooks_env: Mapping[str, str],
    session: str,
    exports: str,
) -> Command:
    """`exports` is what this session's hooks have written to the host's file of exported variables."""
    names, facts = plugin.facts.variables, plugin.facts.scripts
    values = {
        names.root: places.install,
        names.data: places.data,
        names.project: places.project,
        facts.session_placeholder: session,
    }
    text = script.command
    for name in filter(None, values):
        text = text.replace(f"${{{name}}}", str(values[name]))
    env = {name: value for name, value in hooks_env.items() if name not in names.named(project=True)}
    if names.session:
        env[names.session] = session
    if facts.programs and plugin.scope == "plugin":
        env["PATH"] += f":{places.install / facts.programs}"
    return Command(["bash", "-c", f"{exports}\n{text}"], env, places.cwd, b"", lambda _: script.time_limit)
