// Each step of a scenario, as requests to the host's server.
import { logIn } from "../login.ts"
import { type Data, note, recorded, script } from "../record.ts"
import { type ToolCall, argumentsOf, customTools } from "../tools.ts"
import type { Turn } from "../turn.ts"
import { opening } from "./observer.ts"
import { answerTo, letPass } from "./patience.ts"
import { Refused, ask } from "./server.ts"
import { routes, startTheRest } from "./start.ts"
import { connectServers, rehearse } from "./tools.ts"

const FULL_CONTEXT = 199_000 // tokens
const MODEL = { providerID: "mock", modelID: "m" }
const WITH_PATCHES = { ...MODEL, modelID: "gpt-5" } // only such models are offered `apply_patch`

export const sessions = new Map<string, string>()
const switched = new Set<string>()

async function askingFor(calls: ToolCall[], id: string, action: string): Promise<void> {
  const permission = calls.map((call) => ({
    permission: /write|apply_patch/.test(call.tool) ? "edit" : call.tool,
    pattern: call.tool === "bash" ? argumentsOf(call, false).command : "*",
    action,
  }))
  if (permission.length) await ask("PATCH", `/session/${id}`, { permission })
}

async function prompt(turn: Turn, id: string): Promise<void> {
  const calls = turn.calls ?? []
  const asking = calls.filter((call) => call.asks)
  const last = { text: turn.reply ?? "Done.", tokens: turn.overflows ? FULL_CONTEXT : 10 }
  await connectServers(calls)
  await askingFor(asking, id, "ask")
  await rehearse(id, turn.fails ? [] : calls, turn.fails ? { status: 400 } : last)
  // A session stays with the model of its last prompt.
  const patches = calls.some(({ tool }) => tool === "apply_patch")
  const model = patches ? WITH_PATCHES : switched.delete(id) ? MODEL : undefined
  if (patches) switched.add(id)
  const command = { command: turn.command, arguments: turn.arguments ?? "Ada" }
  if (turn.command) await ask("POST", `/session/${id}/command`, command)
  else await ask("POST", `/session/${id}/message`, { parts: turn.parts, model })
  await askingFor(asking, id, "allow")
}

async function open({ session, title, resumed }: Data): Promise<void> {
  Object.assign(opening, { isInHand: true, isAnnounced: !resumed })
  try {
    const { id } = await answerTo(ask("POST", "/session", title ? { title } : {}))
    sessions.set(session, id)
    note("session", { name: session, id, parent: "" })
    if (resumed) await letPass(0)
  } finally {
    Object.assign(opening, { isInHand: false, isAnnounced: true })
  }
}

export const STEPS: Record<string, (step: any, id: string) => Promise<unknown>> = {
  Open: open,
  Turn: (turn, id) => answerTo(prompt(turn, id)),
  Compact: (_, id) => answerTo(ask("POST", `/session/${id}/summarize`, MODEL)),
  Delete: (_, id) => answerTo(ask("DELETE", `/session/${id}`)),
  Publish: ({ type }) =>
    answerTo(ask("POST", "/tui/show-toast", recorded(`event.${type}`)[0].event.properties)),
  async OwnTools(_, id) {
    for (const tool of script.runsOwnTools ? customTools().keys() : []) {
      const turn = {
        parts: [{ type: "text", text: `Use ${tool}.` }],
        calls: [{ tool, args: {}, recording: "" }],
      }
      await answerTo(prompt(turn, id)).catch((error) =>
        error instanceof Refused ? null : Promise.reject(error),
      )
    }
  },
  async EnterProject({ folder }) {
    script.directory = `${script.home}/${folder}`
    await answerTo(ask("GET", "/path")).then(startTheRest)
  },
  LogIn: () => logIn(routes),
  Wait: ({ seconds }) => letPass(seconds * 1000),
  Exit: () => answerTo(ask("POST", "/instance/dispose")),
}
