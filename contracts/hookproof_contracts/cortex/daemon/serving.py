"""All that is installed is served, as MCP."""

import base64

from hookproof_contracts.cortex.daemon.contract import scenario
from hookproof_contracts.cortex.daemon.evidence import Start
from hookproof_contracts.cortex.daemon.plugins import SKILL, SamplePlugins
from hookproof_contracts.cortex.daemon.suite import SUITE
from hookproof_contracts.cortex.sdk.names import README
from hookproof_contracts.mcp import adopt
from hookproof_contracts.promises import expect

adopt(SUITE, lambda evidence: evidence.wire)


@scenario(
    "tools",
    "Every plugin's tools can be called, even where two have one name, or another plugin does not load.",
    f"{README}: Protocol.",
)
def tools(plugins: SamplePlugins, start: Start) -> None:
    plugins.scaffold("hello")
    for name in ("broken", "left", "right"):
        plugins.install(name, {"who": name})
    plugins.manifest_file("broken").write_text("name =")
    daemon = start()
    daemon.expect_tools("With two tools named `who`", "hello", "left__who", "right__who")
    daemon.expect_answer("In the scaffold", "hello", 'é "hi"', input='é "hi"')
    for name in ("left", "right"):
        daemon.expect_answer("With two tools named `who`", f"{name}__who", name)


@scenario("media", "Media arrives as MCP content, apart from the text.", f"{README}: Structured Media.")
def media(plugins: SamplePlugins, start: Start) -> None:
    attachments = [
        {"media_type": "image", "mime_type": "image/png", "url": "lib/chart.png"},
        {"media_type": "audio", "mime_type": "audio/wav", "url": "data:audio/wav,sound"},
        {"media_type": "video", "mime_type": "video/mp4", "url": "https://media.invalid/film.mp4"},
    ]
    plugins.install("maker", {"make": {"output": "Made.", "media": attachments}}, {"lib/chart.png": "pixels"})
    content = (start().client.call("make", {}).result or {}).get("content", [])
    got = [
        (block["type"], block.get("text") or block.get("uri") or base64.b64decode(block.get("data", "")))
        for block in content
    ]
    wanted = [
        ("text", "Made."),
        ("image", b"pixels"),
        ("audio", b"sound"),
        ("resource_link", attachments[2]["url"]),
    ]
    expect(got == wanted, f"A text, an image, a sound and a remote film arrive as {got}.")


@scenario(
    "texts",
    "The skills and prompts that a plugin provides are MCP prompts, and the model can read a skill.",
    f"{README}: Manifest. The skill tool of Cortex 1.4.0.",
)
def texts(plugins: SamplePlugins, start: Start) -> None:
    plugins.install("guide", {}, {"skills/review/SKILL.md": SKILL, "prompts/style.md": "Be brief.\n"})
    plugins.install("silent", {}, {"prompts/secret.md": "Not provided."})
    manifest = plugins.manifest_file("silent")
    manifest.write_text(manifest.read_text().replace(', "prompts"', ""))
    daemon = start()
    listed = daemon.names("prompts")
    expect(listed == ["review", "style"], f"`review` and `style` are provided, and the prompts are {listed}.")
    reviewing = "Review app.py line by line."
    for name, text in (("review", reviewing), ("style", "Be brief.")):
        params = {"name": name, "arguments": {"args": "app.py"}}
        got = daemon.request("prompts/get", params).result or {}
        said = [message["content"].get("text") for message in got.get("messages", [])]
        expect(said == [text], f"The prompt `{name}` gives {said}, and not {text!r}.")
    daemon.expect_answer("Asked for a skill", "skill", reviewing, skill="review", args="app.py")
