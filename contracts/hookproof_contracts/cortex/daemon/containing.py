"""No plugin spoils the daemon or another plugin, and none outlives its call or the daemon."""

from hookproof_contracts.cortex.daemon.contract import scenario
from hookproof_contracts.cortex.daemon.evidence import Start
from hookproof_contracts.cortex.daemon.plugins import SamplePlugins
from hookproof_contracts.cortex.sdk.names import README
from hookproof_contracts.promises import expect


@scenario(
    "crash",
    "A plugin's crash fails only that call, and its library is loaded again for the next.",
    f"{README}: Supported Plugin Boundaries.",
)
def crash(plugins: SamplePlugins, start: Start) -> None:
    plugins.install_library("library", "one")
    plugins.install("notes", {"note": "two", "garble": {"no": "output"}})
    daemon = start()
    for tool, cause in (("crash", "SIGABRT"), ("garble", "`output` is missing")):
        call = daemon.client.call(tool, {})
        got = call.response or f"nothing, as the daemon {daemon.ending}"
        is_told = (call.result or {}).get("isError") and cause in call.text
        expect(is_told, f"`{tool}` should give `isError` and say {cause!r}, and gives {got}.")
        daemon.expect_answer(f"After `{tool}`", "note", "two")
        daemon.expect_answer(f"After `{tool}`", "say", "one")


@scenario("stdout", "What a library prints goes to stderr.", "The MCP specification: Transports, stdio.")
def stdout(plugins: SamplePlugins, start: Start) -> None:
    plugins.install_library("library", "one")
    daemon = start()
    daemon.expect_answer("Though its library prints", "say", "one")
    strays = [stray.text for stray in daemon.record.strays]
    expect(not strays, f"A library's text is among the messages on stdout: {strays}.")
    expect("the library prints this" in daemon.stderr(), "What a library prints is lost.")


@scenario(
    "cancel",
    "A cancelled call ends every process of its tool, and gets no answer.",
    "The MCP specification: Cancellation.",
)
def cancel(plugins: SamplePlugins, start: Start) -> None:
    plugins.install("notes", {"note": "one"})
    daemon = start()
    call = daemon.begin("note")
    daemon.client.notify("notifications/cancelled", {"requestId": call.id})
    expect(daemon.eventually(plugins.is_unlocked), "A cancelled tool keeps running.")
    daemon.expect_answer("After a cancelled call", "note", "one")
    expect(call.response is None, f"A cancelled call is answered with {call.response}.")


@scenario(
    "exit",
    "At the end of its input or on SIGTERM, the daemon ends the calls under way and leaves no process.",
    "The MCP specification: Lifecycle, Shutdown.",
)
def leaves_nothing(plugins: SamplePlugins, start: Start) -> None:
    plugins.install("notes", {"note": "one"})
    plugins.install_library("library", "one")
    for tool, is_signalled in (("hang", False), ("note", False), ("note", True)):
        daemon = start()
        daemon.begin(tool)
        when = f"{'On SIGTERM' if is_signalled else 'At the end of its input'}, with `{tool}` under way"
        done, status = daemon.end(is_signalled=is_signalled), daemon.record.exit
        expect(done.exited, f"{when}, the daemon does not exit.")
        expect(is_signalled or status == 0, f"{when}, the daemon exits with {status}.")
        is_clean = not done.survivors and daemon.eventually(plugins.is_unlocked)
        expect(is_clean, f"{when}, the daemon leaves a process behind.")
