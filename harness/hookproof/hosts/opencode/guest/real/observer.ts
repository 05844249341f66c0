// A plugin of hookproof's own, which the host loads first. It replaces fields, and notes what the host does.
import { heldFields } from "../changes.ts"
import { override } from "../dispatch.ts"
import { type Call, type Data, copy, note, position, script } from "../record.ts"
import { type ToolCall, unreadable, withScriptedResult } from "../tools.ts"
import { atWork, progress } from "./patience.ts"
import { ask } from "./server.ts"
import { commandThatRan, prepareFor, rehearse, scripted, upcoming } from "./tools.ts"

const SYSTEM = "experimental.chat.system.transform"

export const outcomes = {
  throws: 0, // out of the hooks that the host awaits
  results: new Map<string, { call: Call; result: any }>(), // of the plugin's own tools
  lastHook: "",
  changed: new Set<string>(), // the hooks whose output a plugin changed in this step
  errors: [] as string[],
}
export const opening = { isInHand: false, isAnnounced: true }

const triggers = new WeakMap<object, { about: string; held: Data; closings: (() => void)[] }>()
const overridden = new Map<string, Data>()
const running = new Map<string, number>() // each tool call, with the count of throws before it
let isCompacting = false
let delegated: { call: ToolCall; args: Data } | undefined

const noteRun = (tool: string, args: Data) => note("ran", { tool, args, step: position.step })

function aboutOf(hook: string, input: Data, output: Data): string {
  if (hook === SYSTEM && output.system[0].startsWith("You are a title generator")) return "title"
  if (input.agent === "title" && hook !== "chat.message") return "title"
  if (/^chat\.(params|headers)|\.transform$/.test(hook)) return isCompacting ? "compaction" : "agent"
  return input.tool ?? input.toolID ?? ""
}

/** What is known of one round of hook calls, from before the first plugin has its turn. */
export function trigger(hook: string, input: Data, output: Data) {
  if (!triggers.has(output)) {
    const about = aboutOf(hook, input, output)
    override(hook, about, { input, output })
    triggers.set(output, { about, held: heldFields(hook, output), closings: [] })
  }
  return triggers.get(output)!
}

/** An event as the plugin is to get it. A resumed session was created before the plugin could hear of it. */
export const asGiven = (input: Data) =>
  opening.isAnnounced ? (overridden.get(input.event.id) ?? input) : null

const BEFORE_THE_PLUGIN: Record<string, (input: Data, output: Data) => unknown> = {
  "experimental.session.compacting": () => (isCompacting = true),
  "experimental.text.complete": () => (isCompacting = false),
  "experimental.chat.messages.transform"() {
    if (!delegated) position.tool_call = upcoming[0]?.index ?? -1
  },
  "chat.message"({ sessionID, messageID }) {
    isCompacting = false
    if (!delegated || !messageID) return
    const { call, args } = delegated
    noteRun(call.tool, args)
    return rehearse(sessionID, call.inner ?? [], { text: call.result ?? "Done." }, false)
  },
  "tool.execute.before"({ callID }, { args }) {
    running.set(callID, outcomes.throws)
    const known = scripted.get(callID)
    if (known) prepareFor(known)
    if (known?.call.tool === "task") delegated = { call: known.call, args }
  },
  "tool.execute.after"({ tool, callID, args }, output) {
    const { call, isOwn } = scripted.get(callID) ?? {}
    const own = outcomes.results.get(callID)
    running.delete(callID)
    if (own) note("added", { call: own.call.id, texts: [output.output] })
    if (!call || isOwn) return
    if (call.fails) note("unprovoked", { what: `a failure of \`${tool}\` with these arguments` })
    if (tool === "task") return (delegated = undefined)
    noteRun(tool, tool === "bash" ? { ...args, command: commandThatRan() } : args)
    Object.assign(output, withScriptedResult(call, output))
  },
}

/** The host gave up on a tool call with no `tool.execute.after`. */
function toolFailed({ tool, callID, state }: Data): void {
  const wasThrown = running.get(callID) !== outcomes.throws
  const own = outcomes.results.get(callID)
  if (!running.delete(callID)) return
  if (tool === "task") delegated = undefined
  else if (own) note("rejected", { call: own.call.id, hook: "execute", why: unreadable(own.result) })
  else if (!wasThrown && !scripted.get(callID)?.isOwn) noteRun(tool, state.input)
}

const ON_EVENTS: Record<string, (properties: Data) => unknown> = {
  "session.created"({ info }) {
    const name = delegated ? "child" : "plugin's"
    if (!opening.isInHand) note("session", { name, id: info.id, parent: info.parentID ?? "" })
  },
  "session.status": ({ sessionID, status }) => atWork[status.type === "idle" ? "delete" : "add"](sessionID),
  "session.error"({ sessionID, error }) {
    if (!sessionID || error?.name === "MessageAbortedError") return
    outcomes.errors.push(error?.data?.message ?? String(error?.name))
    note("session-error", { message: outcomes.errors.at(-1) })
  },
  "permission.asked": ({ id }) => ask("POST", `/permission/${id}/reply`, { reply: "once" }).catch(() => {}),
  "message.part.updated": ({ part }) => part.state?.status === "error" && toolFailed(part),
}

async function event(input: Data): Promise<void> {
  const { id, type, properties } = input.event
  if (script.focuses.some((focus: Data) => focus.about === type && !focus.isDone) && opening.isAnnounced) {
    overridden.set(id, copy(input))
    override("event", type, { input: overridden.get(id) })
  }
  await ON_EVENTS[type]?.(properties)
}

/** A project's own models and MCP servers are not there offline, and say nothing about the plugin. */
async function config(merged: Data): Promise<void> {
  for (const each of Object.values<Data>({ ...merged.agent })) delete each.model
  for (const [name, server] of Object.entries<Data>(merged.mcp ?? {}))
    if (!(name in script.mcpServers)) server.enabled = false
  merged.enabled_providers.push(...script.providers)
  override("config", "", { input: merged })
}

export function observerHooks(): Data {
  const hook = (name: string) => async (input: Data, output: Data) => {
    progress.count++
    const work = BEFORE_THE_PLUGIN[name]?.(input, output)
    const own = name === SYSTEM ? output.system[0] : undefined
    const { about } = trigger(name, input, output)
    if (about !== "title") outcomes.lastHook = name
    if (own) note("own", { purpose: about, session: input.sessionID, text: own })
    await work
  }
  isCompacting = false
  delegated = undefined
  const triggered = Object.keys(script.hooks).filter((name) => script.hooks[name].output)
  return {
    ...Object.fromEntries(triggered.map((name) => [name, hook(name)])),
    event,
    config,
    dispose: async () => override("dispose", "", { input: {} }),
  }
}
