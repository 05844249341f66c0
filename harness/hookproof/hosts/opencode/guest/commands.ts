// A slash command that the user types: find its template, and fill in the arguments.
import { config } from "./client.ts"
import { note, position, script } from "./record.ts"
import type { Session } from "./state.ts"
import { type Turn, prompt } from "./turn.ts"

const WORD = /"[^"]*"|'[^']*'|[^\s"']+/g
const NUMBERED = /\$(\d+)/g

// Before any `config` hook runs, as in the host.
Object.assign(config.command, script.commands)

/** The highest `$N` takes all the remaining words. A template with no placeholder gets them appended. */
function filledIn(template: string, typed: string): string {
  const words = (typed.match(WORD) ?? []).map((word) => word.replace(/^["']|["']$/g, ""))
  const numbers = [...template.matchAll(NUMBERED)].map((found) => Number(found[1]))
  if (!numbers.length && !template.includes("$ARGUMENTS")) return `${template}\n\n${typed}`.trim()
  const wordsFor = (n: number) => words.slice(n - 1, n === Math.max(...numbers) ? undefined : n).join(" ")
  return template
    .replace(NUMBERED, (_, n) => wordsFor(Number(n)))
    .replaceAll("$ARGUMENTS", typed)
    .trim()
}

export async function runCommand(session: Session, turn: Turn): Promise<void> {
  const name = turn.command!
  const command = config.command?.[name]
  const isForSubagent =
    ["general", "explore"].includes(command?.agent) || config.agent?.[command?.agent]?.mode === "subagent"
  const is_subtask = Boolean(command?.subtask ?? isForSubagent)
  if (typeof command?.template === "string" && !is_subtask) {
    const text = filledIn(command.template, turn.arguments!)
    await prompt(session, { ...turn, parts: [{ type: "text", text }] })
  } else {
    const known = Object.keys(config.command ?? {}).filter((each) => each !== "greet") // the recording's
    note("no-command", { step: position.step, name, known, is_subtask })
  }
}
