"""What changes on disk while the daemon runs."""

from hookproof_contracts.cortex.daemon.contract import scenario
from hookproof_contracts.cortex.daemon.evidence import Start
from hookproof_contracts.cortex.daemon.plugins import SamplePlugins
from hookproof_contracts.cortex.sdk.names import README
from hookproof_contracts.promises import expect

_SOURCE = f"{README}: Native ABI Manifest."


@scenario("reload", "A changed process manifest applies to the very next call.", _SOURCE)
def reload(plugins: SamplePlugins, start: Start) -> None:
    plugins.install("notes", {"old": "one"})
    daemon = start()
    daemon.expect_answer("Before an edit", "old", "one")
    plugins.manifest_file("notes").write_text(plugins.manifest("notes", {"new": "two"}))
    daemon.expect_answer("After an edit", "new", "two")
    daemon.expect_tools("After an edit", "new")


@scenario(
    "announce",
    "A change of the tools is announced to a client that asks nothing, and no other edit is.",
    "The MCP specification: Tools, List Changed Notification.",
)
def announce(plugins: SamplePlugins, start: Start) -> None:
    plugins.install("notes", {"old": "one"})
    daemon = start()
    declared = daemon.record.capabilities.get("tools")
    expect(declared == {"listChanged": True}, f"The daemon declares its tools as {declared}.")
    plugins.install("notes", {"old": "another answer"})
    daemon.names()
    expect(not daemon.announcements(), "An edit that leaves the list as it is was announced.")
    plugins.install("notes", {"new": "two"})
    expect(daemon.eventually(daemon.announcements), "A tool was renamed, and the daemon never announces it.")


@scenario("broken-edit", "A broken or half-written manifest keeps the old tools, and says why once.", _SOURCE)
def broken_edit(plugins: SamplePlugins, start: Start) -> None:
    plugins.install("notes", {"old": "one"})
    daemon, file = start(), plugins.manifest_file("notes")
    edited = plugins.manifest("notes", {"new": "two"})
    file.unlink()
    daemon.expect_answer("While an editor has moved the manifest away", "old", "one")
    for text in ("", edited[:-9]):
        file.write_text(text)
        daemon.expect_answer("While the manifest is half written", "old", "one")
    (draft := file.with_suffix(".new")).write_text(f"{edited}timeout = 5\n")
    draft.replace(file)
    daemon.expect_answer("After an edit with an unknown key", "old", "one")
    daemon.expect_tools("After an edit with an unknown key", "old")
    file.write_text(edited)
    daemon.expect_answer("Once the edit is corrected", "new", "two")
    times = daemon.stderr().count("timeout` is not a known key")
    expect(times == 1, f"The daemon names the unknown key {times} times on stderr.")


@scenario(
    "install",
    "A process plugin that is installed, disabled, enabled or uninstalled comes and goes with no restart.",
    f"{README}: Packaging.",
)
def install(plugins: SamplePlugins, start: Start) -> None:
    daemon = start()
    plugins.install("notes", {"note": "one"})
    daemon.expect_answer("After the first install", "note", "one")
    sound = (file := plugins.manifest_file("notes")).read_text()
    file.write_text(f'trust = "disabled"\n{sound}')
    daemon.expect_tools("With the plugin disabled")
    file.write_text(sound)
    daemon.expect_tools("With the plugin enabled again", "note")
    plugins.home.uninstall("notes")
    daemon.expect_tools("After an uninstall")


@scenario("in-flight", "A call under way holds up no other, and outlasts a reload.", _SOURCE)
def in_flight(plugins: SamplePlugins, start: Start) -> None:
    plugins.install("notes", {"note": "one"})
    daemon = start()
    call = daemon.begin("note")
    plugins.install("notes", {"note": "two"})
    daemon.expect_answer("While an earlier call is under way", "note", "two")
    plugins.release()
    daemon.expect_result("Begun before a reload", call, "one")


@scenario("native-restart", "A new or replaced library waits for a restart, and the daemon says so.", _SOURCE)
def native_restart(plugins: SamplePlugins, start: Start) -> None:
    plugins.install_library("replaced", "one")
    daemon = start()
    for name in ("replaced", "added"):
        plugins.install_library(name, "two")
    daemon.expect_tools("With a second library installed", "say", "crash", "hang")
    daemon.expect_answer("With its library replaced", "say", "one")
    said = daemon.stderr().splitlines()
    for name in ("replaced", "added"):
        is_told = any(f"{name}:" in line and "restart" in line for line in said)
        expect(is_told, f"The daemon does not say that the {name} library needs a restart.")
    start().expect_answer("After a restart", "replaced__say", "two")
