"""What a caller gets back, and what is written down."""

import json

from hookproof_contracts.prism.manager.contract import scenario
from hookproof_contracts.prism.manager.evidence import FakePlugin
from hookproof_contracts.promises import expect

_CAP = 65_536
_SECURITY = "Security Considerations"


@scenario("prism.call.timeout", "A call ends at its timeout, and the plugin serves the next one.", _SECURITY)
def timeout(plugin: FakePlugin) -> None:
    plugin.install(replies={"slow": {"delay": 8}}, mcp={"timeout": 2000})
    slow = plugin.call("slow")
    expect(slow.exit and "2 s" in slow.stderr, f"A call of 8 s with a timeout of 2 s {slow}")
    plugin.echo("after a timeout")


@scenario(
    "prism.call.cap",
    "Output past 64 KB is cut between characters and marked, and less is left whole.",
    _SECURITY,
)
def cap(plugin: FakePlugin) -> None:
    # No one size is a multiple of both widths for every length of marker.
    wide = {"three": "€", "four": "🙂"}
    replies = {name: {"text": letter, "repeat": _CAP} for name, letter in wide.items()}
    plugin.install(replies={"full": {"text": "x", "repeat": _CAP}, **replies})
    expect(_text(plugin, "full") == "x" * _CAP, "Output of exactly 64 KB was changed.")
    for name, letter in wide.items():
        text = _text(plugin, name)
        size, marker = len(text.encode()), text.lstrip(letter)
        expect(_CAP * 0.99 < size <= _CAP, f"Output past the cap came back as {size} bytes.")
        expect("truncated" in marker, "Output was cut without a marker.")
        expect(marker.isascii(), "Output was cut in the middle of a character.")


@scenario(
    "prism.call.is-error",
    "A result with `isError` reaches the caller whole and as a failure, and the server stays.",
    "Error Handling",
)
def is_error(plugin: FakePlugin) -> None:
    plugin.install(replies={"fails": {"text": "Repository not found", "isError": True}})
    failed = plugin.call("fails")
    expect(failed.exit and failed.json["isError"], "A result with `isError` counted as a success.")
    expect(failed.json["content"][0]["text"] == "Repository not found", "The tool's own message was lost.")
    expect(plugin.processes(), "The server was ended for a tool's error.")


@scenario(
    "prism.call.audit",
    "The raw JSON-RPC of both directions is in the audit trail and in `--verbose`.",
    "Debugging",
)
def audit(plugin: FakePlugin) -> None:
    plugin.install(replies={"tell": {"text": "the answer"}})
    shown = plugin.call("tell", '{"about": "the question"}', "--verbose").stderr
    trail = plugin.manager.home / "audit" / f"{plugin.name}.jsonl"
    records = [json.loads(line) for line in trail.read_bytes().splitlines()] if trail.exists() else []
    sent, received = ([r["raw"] for r in records if r["event"] == way] for way in ("sent", "received"))
    heard = [event["message"] for event in plugin.events("message")]
    expect(heard and [*map(json.loads, sent)] == heard, "The audit trail lacks what the server was sent.")
    expect(any("the answer" in raw for raw in received), "The audit trail lacks the server's answer.")
    expect(all(raw in shown for raw in sent + received), "`--verbose` does not show every message.")


def _text(plugin: FakePlugin, tool: str) -> str:
    return "".join(block["text"] for block in plugin.call(tool).json["content"])
