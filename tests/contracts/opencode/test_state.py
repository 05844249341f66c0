"""What plugins do with their state: sound idioms stay quiet, and rarer forms of each fault are found."""

import pytest

from hookproof import check
from hookproof.hosts.opencode.host import OpenCodeHost
from support import needs_bun, needs_namespace, problems, write_files

pytestmark = [needs_bun, needs_namespace]

ONLY = ["opencode.state.*", "opencode.exit.*", "opencode.event.twice", "opencode.event.subagent"]
TOP = """
import { appendFileSync, existsSync, readFileSync, renameSync, writeFileSync } from "node:fs"
import { readFile, writeFile } from "node:fs/promises"
const HOME = process.env.HOME, shared = {}
const say = (entry) => void appendFileSync(`${HOME}/feed`, JSON.stringify(entry) + "\\n")
const text = (file, or = "") => (existsSync(file) ? readFileSync(file, "utf8") : or)
"""
SOUND = {
    "both events of an idle, and a set that makes them one": """
        const resting = new Set()
        return { event: async ({ event: { type, properties: { sessionID, status } } }) => {
            if (status?.type === "busy") resting.delete(sessionID)
            if (type !== "session.idle" && status?.type !== "idle" || resting.has(sessionID)) return
            resting.add(sessionID); say({ stopped: sessionID }) } }""",
    "every event passed on, a heartbeat, and a status file": """
        return { event: async ({ event }) => { say(event); say({ alive: true })
            if (event.type.startsWith("session.")) writeFileSync(`${HOME}/status`, "here") } }""",
    "a memory that is meant for later sessions and all projects": """
        return { "chat.message": async (_, { parts }) =>
                { writeFileSync(`${HOME}/last`, `${parts[0].text}`) },
            "experimental.session.compacting": async (_, { context }) =>
                { context.push(text(`${HOME}/last`)) } }""",
    "a list of all open projects": """
        shared[ctx.directory] = true
        return { "chat.message": async () => { for (const folder in shared) say({ folder }) } }""",
    "a parse with no guard of a file that is renamed into place": """
        const file = `${HOME}/count.json`
        return { "chat.message": async () => {
            writeFileSync(`${file}.new`, JSON.stringify([JSON.parse(text(file, "[0]"))[0] + 1]))
            renameSync(`${file}.new`, file) } }""",
    "the latest call, which the last writer is meant to win": """
        return { "tool.execute.after": async ({ args }) => {
            await readFile(`${HOME}/latest`).catch(() => {})
            await writeFile(`${HOME}/latest`, JSON.stringify({ args, at: Date.now() })) } }""",
}
FAULTY = {
    "a flag for all sessions": (
        """let told = false
        return { "chat.message": async (_, { parts }) =>
            { if (!told) parts[0].text += "Be brief."; told = true } }""",
        ("opencode.state.other-session", "warn"),
    ),
    "the id of the newest session": (
        """let newest
        return { event: async ({ event }) =>
                { if (event.type === "session.created") newest = event.properties.info.id },
            "tool.execute.after": async ({ tool }) => { say({ tool, session: newest }) } }""",
        ("opencode.state.other-session", "warn"),
    ),
    "the folder of the process": (
        'return { "chat.message": async () => { say({ folder: process.cwd() }) } }',
        ("opencode.state.other-project", "warn"),
    ),
    "hooks for the first project alone": (
        """if (shared.started) return {}
        shared.started = true
        return { "chat.message": async () => { say("prompt") } }""",
        ("opencode.state.other-project", "warn"),
    ),
    "a count behind an awaited read": (
        """return { "tool.execute.after": async () => {
            const count = Number(await readFile(`${HOME}/n`, "utf8").catch(() => 0))
            writeFileSync(`${HOME}/n`, String(count + 1)) } }""",
        ("opencode.state.lost-update", "warn"),
    ),
    "one catch around the read and the write": (
        """return { "tool.execute.after": async () => { try {
            const [count] = JSON.parse(text(`${HOME}/n`, "[0]"))
            writeFileSync(`${HOME}/n`, JSON.stringify([count + 1])) } catch {} } }""",
        ("opencode.state.cut-short", "warn"),
    ),
}


def found_in(body, folder):
    write_files(folder, {"plugin.ts": f"{TOP}export const Sample = async (ctx) => {{{body}}}"})
    report = check([folder], only=ONLY)
    assert any(result.status != "skip" for result in report.targets[0].results)
    return [(result.contract, result.status) for result in problems(report)]


@pytest.mark.parametrize("name", SOUND)
def test_a_sound_idiom_draws_no_finding(name, tmp_path):
    assert found_in(SOUND[name], tmp_path) == []


@pytest.mark.parametrize("name", FAULTY)
def test_a_fault_is_one_finding(name, tmp_path):
    body, finding = FAULTY[name]

    assert found_in(body, tmp_path) == [finding]


def test_a_plugin_that_writes_and_sends_nothing_costs_no_further_start(tmp_path, monkeypatch):
    played, play = [], OpenCodeHost._play
    monkeypatch.setattr(
        OpenCodeHost, "_play", lambda host, each: played.append(each.name) or play(host, each)
    )
    hook = '"experimental.chat.system.transform": async (_, output) => { output.system[0] += "Be brief." }'
    write_files(tmp_path, {"plugin.ts": f"export const Sample = async () => ({{ {hook} }})"})

    check([tmp_path], only=ONLY)

    assert played == ["an everyday session"]
