"""The rows of the guide's lifecycle table, and recovery after a crash."""

from hookproof_contracts.prism.manager.contract import scenario
from hookproof_contracts.prism.manager.evidence import PATIENCE, FakePlugin, soon
from hookproof_contracts.promises import expect

_TABLE = "Lifecycle Management"
_STUBBORN = {"deaf_to_eof": True, "deaf_to_sigterm": True, "child": True}


@scenario("prism.lifecycle.install", "Installing registers a plugin and starts nothing.", _TABLE)
def install(plugin: FakePlugin) -> None:
    plugin.install()
    expect(plugin.status(), "An installed plugin is not in `prism list`.")
    expect(not plugin.processes() and not plugin.events("start"), "The server was started before any call.")


@scenario("prism.lifecycle.first-call", "The first call starts the server as its manifest says.", _TABLE)
def first_call(plugin: FakePlugin) -> None:
    *program, option, record = plugin.server
    plugin.server = program
    plugin.install(mcp={"args": [option, record], "env": {"DECLARED": "yes"}})
    plugin.echo("at first")
    starts = plugin.events("start")
    expect(starts, "The server was not given `mcp.args`.")
    expect("DECLARED" in starts[0]["env"], "The server was not given `mcp.env`.")
    expect("CORTEX_PRISM_HOME" not in starts[0]["env"], "The server was given all of the caller's variables.")
    expect(starts[0]["cwd"] == str(plugin.folder), "The server did not start in the plugin's folder.")


@scenario("prism.lifecycle.reuse", "Later calls go to the running process.", _TABLE)
def reuse(plugin: FakePlugin) -> None:
    plugin.install()
    plugin.echo("at first")
    plugin.echo("after another")
    expect(len(plugin.events("start")) == 1, "The second call started a second server.")


@scenario(
    "prism.lifecycle.disable",
    "Disabling sends SIGTERM, kills what ignores it, and refuses calls until the plugin is enabled.",
    _TABLE,
)
def disable(plugin: FakePlugin) -> None:
    plugin.install(faults=_STUBBORN)
    plugin.echo("at first")
    plugin.do("disable")
    expect(plugin.events("sigterm"), "The server of a disabled plugin got no SIGTERM.")
    expect(not plugin.processes(), "A server that ignores SIGTERM outlived `prism disable`.")
    expect(plugin.call("echo").exit and not plugin.processes(), "A disabled plugin took a call.")
    plugin.do("enable")
    expect(not plugin.processes(), "`prism enable` started the server.")
    plugin.echo("after `prism enable`")


@scenario(
    "prism.lifecycle.uninstall",
    "Uninstalling kills every process of the plugin, and removes its entry and its data.",
    _TABLE,
)
def uninstall(plugin: FakePlugin) -> None:
    plugin.server = ["sh", "-c", 'touch "$CORTEX_PLUGIN_DATA/left-behind" && exec "$@"', "sh", *plugin.server]
    plugin.install(faults=_STUBBORN)
    plugin.echo("at first")
    plugin.do("uninstall")
    expect(not plugin.processes(), "A process of the plugin outlived `prism uninstall`.")
    expect(
        not any(plugin.manager.home.glob("*/*/left-behind")), "The plugin's data outlived `prism uninstall`."
    )
    expect(not plugin.status(), "An uninstalled plugin is still in `prism list`.")
    expect((plugin.folder / "manifest.json").exists(), "`prism uninstall` deleted the author's own folder.")


@scenario(
    "prism.lifecycle.idle",
    "An idle server is ended, though never during a call, and the next call starts it again.",
    _TABLE,
)
def idle(plugin: FakePlugin) -> None:
    plugin.install(replies={"slow": {"delay": 1}}, faults={"deaf_to_eof": True}, mcp={"idleTimeout": 300})
    slow = plugin.call("slow")
    expect(slow.exit == 0, f"A call that lasts longer than the idle timeout {slow}")
    expect(soon(lambda: not plugin.processes()), f"A server with 0.3 s to idle still ran after {PATIENCE} s.")
    plugin.echo("after the idle timeout")


@scenario(
    "prism.lifecycle.crash",
    "A crash fails its call, which is not repeated, and the next call starts a new server.",
    _TABLE,
)
def crash(plugin: FakePlugin) -> None:
    plugin.install(replies={"crash": {"crash": 73}}, faults={"child": True})
    crashed = plugin.call("crash")
    expect(crashed.exit and "73" in crashed.stderr, f"A call whose server exited with status 73 {crashed}")
    expect(len(plugin.events("start")) == 1, "The call that crashed was made again.")
    plugin.echo("after a crash")
    expect(len(plugin.processes()) == 2, "The child of the crashed server still runs.")
