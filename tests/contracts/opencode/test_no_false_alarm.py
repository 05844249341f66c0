"""Sound OpenCode plugins that do unusual things."""

import pytest

from hookproof import check
from support import needs_bun, problems, write_files

pytestmark = needs_bun

SOUND = {
    "an event of its own, on the same line": """
        const emit = (event) => event.type === "turn.finished"
        return { event: async ({ event }) =>
                { if (event.type === "session.idle") emit({ type: "x" }); emit({}) } }""",
    "names that it maps to another host's": """
        const NAMES = { bash: "Bash" }
        return { "tool.execute.before": async (call) => { let tool = call.tool; tool = NAMES[tool] ?? tool
            const input = { tool }; if (input.tool === "Read" || tool === "Bash") return } }""",
    "old names beside the present ones": """
        return { "tool.execute.after": async ({ tool }) => { ["edit", "multiedit", "Edit"].includes(tool) },
            event: async ({ event }) =>
                { ["permission.updated", "permission.asked"].includes(event.type) } }""",
    "an old hook beside the event that replaced it": """
        return { "permission.ask": async () => {},
            event: async ({ event }) => { if (event.type === "permission.asked") return } }""",
    "an old name, far from the present one in the same list": """
        const WAITS = ["permission.updated",\n\n\n\n\n\n "permission.asked"]
        return { event: async ({ event }) => { WAITS.includes(event.type) } }""",
    "a fallback in two statements": """
        return { "tool.execute.before": async (input, output) => {
            let path = output.args.file_path
            if (!path) path = output.args.filePath
            if (path?.endsWith(".env")) throw new Error("API_KEY is not defined") } }""",
    "an optional field that changes nothing": """
        return { "chat.message": async (input) => { globalThis.origin = input.tenant } }""",
    "a guard that rejects with a TypeError": """
        return { "tool.execute.before": (_, { args }) =>
            args.command?.includes("sudo") ? Promise.reject(new TypeError("No sudo")) : undefined }""",
    "fallbacks for other versions": """
        return { event: async ({ event: { properties: sent } }) =>
                { sent.session_id ?? sent.sessionID ?? sent.info?.id },
            "experimental.chat.system.transform": async (_, output) =>
                { output.system ??= []; output.system = output.system } }""",
    "copies and identities of its arguments": """
        const started = new WeakMap()
        return { "tool.execute.before": async (_, { args }) => { started.set(args, structuredClone(args)) },
            "tool.execute.after": async ({ args }) =>
                { started.get(args).checked = Object.freeze(args) } }""",
    "a poll, a debounce and a sleep": """
        setInterval(() => {}, 250)
        let timer
        return { event: async () => { clearTimeout(timer); timer = setTimeout(() => {}, 500) },
            "chat.message": async () =>
                { for (const end = Date.now() + 3000; Date.now() < end; ) await Bun.sleep(100) } }""",
    "a server of its own": """
        const server = require("node:http").createServer((_, reply) => reply.end("{}"))
        await new Promise((listening) => server.listen(0, "127.0.0.1", listening))
        return { "chat.message": async () =>
                { await (await fetch(`http://127.0.0.1:${server.address().port}`)).json() } }""",
    "an outside service": """
        return { "chat.message": async () =>
                { await fetch("https://notes.invalid/").catch(() => console.error("Kein Netz")) } }""",
    "a tool that needs a real argument": """
        return { tool: { host: { description: "", args: { url: { type: "string" } },
            execute: async ({ url }) => new URL(url).host } } }""",
}


@pytest.mark.parametrize("name", SOUND)
def test_it_passes(name, tmp_path):
    module = (
        f"export const Sample = async () => {{{SOUND[name]}\n}}\nexport const helper = () => "
        f"({{ port: 1 }})\n"
    )
    report = check([write_files(tmp_path, {"plugin.ts": module})])
    # A sleep on every message is no hang, though it has its cost.
    assert [r.contract for r in problems(report)] == ["opencode.cost.sleep"] * ("Bun.sleep(100)" in module)
    assert report.counts["pass"] > 8
