// A prompt and all that follows it, in the order recorded from the real host.
import { Stalled, emit, trigger } from "./dispatch.ts"
import { ModelError, ProviderError, asModelError, history, request, transcript } from "./model.ts"
import { routes } from "./providers.ts"
import { type Data, copy, note, position, recorded } from "./record.ts"
import * as state from "./state.ts"
import type { Message, Session } from "./state.ts"
import { type ToolCall, callTool, inReplies, offerTools } from "./tools.ts"

export interface Turn {
  parts: Data[]
  calls?: ToolCall[]
  reply?: string
  command?: string
  arguments?: string | null
  overflows?: boolean
  fails?: boolean
  noReply?: boolean
}

const STARTING_EVENTS = ["catalog.updated", "reference.updated", "integration.updated"]
let hasAsked = false

async function receive(session: Session, turn: Turn): Promise<Message> {
  const message = state.userMessage(session)
  const { id: messageID, sessionID, agent, model } = message.info
  const parts = turn.parts.map((part) => ({ ...part, messageID, sessionID, id: state.newId("prt") }))
  const unnamed = { agent: undefined, model: undefined, messageID: undefined, variant: undefined }
  const named = session.info.parentID && { agent, model: { ...model }, messageID }
  const input = { sessionID, ...unnamed, ...named }
  await trigger("chat.message", input, { message: message.info, parts })
  state.saveMessage(session, message)
  for (const part of parts as Data[]) {
    for (const [field, prefix] of Object.entries({ id: "prt", sessionID: "ses", messageID: "msg" })) {
      if (String(part?.[field]).startsWith(prefix)) continue
      throw new state.Rejected("chat.message", `each part's \`${field}\` must start with \`${prefix}\``)
    }
    if (part.type === "text" && typeof part.text !== "string")
      throw new state.Rejected("chat.message", "a text part's `text` must be a string")
    state.savePart(message, copy(part))
  }
  state.touch(session)
  return message
}

async function answer(session: Session, message: Message, act: () => Promise<string>): Promise<void> {
  state.savePart(message, { type: "step-start" })
  const finish = await act()
  const tokens = { ...message.info.tokens, total: 11, input: 10, output: 1 }
  state.savePart(message, { type: "step-finish", reason: finish, tokens, cost: 0 })
  Object.assign(message.info, { finish, tokens }).time.completed = Date.now()
  state.saveMessage(session, message)
}

async function say(message: Message, reply: string): Promise<string> {
  const part = state.savePart(message, { type: "text", text: "", time: { start: Date.now() } })
  const input = { sessionID: part.sessionID, messageID: part.messageID, partID: part.id }
  emit("message.part.delta", { ...input, field: "text", delta: reply })
  const { text } = await asModelError(trigger("experimental.text.complete", input, { text: reply }))
  state.savePart(message, { ...part, text, time: { ...part.time, end: Date.now() } })
  return "stop"
}

/** As the session's loop starts, if it has no title and one prompt. */
async function nameSession(session: Session): Promise<void> {
  const isHosts = (part: Data) => part.synthetic
  const prompts = session.messages.filter(({ info, parts }) => info.role === "user" && !parts.every(isHosts))
  if (!state.isUntitled(session) || prompts.length !== 1) return
  const [user] = prompts
  const asked = user.parts.map((part) => part.text).join("\n")
  try {
    await request(session, user.info, "title", [
      ["user", "Write a title."],
      ["user", asked],
    ])
  } catch (error) {
    if (error instanceof ModelError) return
    throw error
  }
  session.info.title = "A greeting"
  state.touch(session)
}

async function delegate(
  parent: Session,
  args: Data,
  call: ToolCall,
): Promise<{ child: string; answer: string }> {
  const title = `${args.description} (@${args.subagent_type} subagent)`
  const child = state.createSession("child", { parentID: parent.info.id, title, agent: args.subagent_type })
  await prompt(child, { parts: [{ type: "text", text: args.prompt }], calls: call.inner, reply: call.result })
  const { error } = child.messages.at(-1)!.info
  if (error) throw new Error(error.data.message)
  return {
    child: child.info.id,
    answer: child.messages.at(-1)?.parts.findLast(({ type }) => type === "text")?.text ?? "",
  }
}

async function step(session: Session, user: Message, turn: Turn, calls: ToolCall[] = []): Promise<void> {
  const earlier = session.messages.slice(session.firstShown)
  const message = state.assistantMessage(user.info, user.info.agent)
  state.setStatus(session, "busy")
  await routes.providers()
  state.saveMessage(session, message)
  await offerTools()
  if (!hasAsked) STARTING_EVENTS.forEach((type) => emit(type, {}))
  hasAsked = true
  if (earlier.at(-1) === user) await nameSession(session)
  await request(session, user.info, "agent", await history(earlier))
  if (turn.fails) throw new ProviderError("The provider gave no answer.")
  const act = () =>
    calls.length
      ? Promise.all(calls.map((call) => callTool(call, session, message, delegate))).then(() => "tool-calls")
      : say(message, turn.reply ?? "Done.")
  await answer(session, message, act)
}

function askForSummary(session: Session, auto: boolean): Promise<void> {
  const user = state.userMessage(session)
  state.saveMessage(session, user)
  state.savePart(user, { type: "compaction", auto })
  session.owesSummary = { user, auto }
  return summarise(session)
}

async function summarise(session: Session): Promise<void> {
  const { user, auto } = session.owesSummary!
  const earlier = session.messages.slice(session.firstShown).filter((message) => message !== user)
  const sessionID = session.info.id
  state.setStatus(session, "busy")
  if (!auto) await nameSession(session)
  const asked = await trigger(
    "experimental.session.compacting",
    { sessionID },
    { context: [], prompt: undefined },
  )
  const conversation = await transcript(earlier)
  const withOwnPrompt = asked.prompt ? [asked.prompt, ...conversation] : [] // an empty one leaves nothing at all
  const text = (asked.prompt != null ? withOwnPrompt : [...conversation, ...asked.context]).join("\n\n")
  const message = state.assistantMessage(user.info, "compaction")
  message.info.summary = true
  state.saveMessage(session, message)
  await request(session, user.info, "compaction", [["user", text]])
  await answer(session, message, () => say(message, "A summary of the work so far."))
  session.owesSummary = undefined
  // A summary that was made at a later prompt does not shorten the conversation.
  if (session.messages.at(-2) === user) session.firstShown = session.messages.indexOf(user)
  const [input] = recorded("experimental.compaction.autocontinue")
  const resume =
    auto &&
    (await trigger(
      "experimental.compaction.autocontinue",
      { ...input, sessionID, message: user.info },
      { enabled: true },
    ))
  const next = resume && resume.enabled && state.userMessage(session)
  if (next) {
    state.saveMessage(session, next)
    state.savePart(next, { type: "text", text: "Continue if you have next steps.", synthetic: true })
  }
  emit("session.compacted", { sessionID })
  if (next) await step(session, next, { parts: [] })
}

/** A session does one thing at a time, so a hook that awaits a reply in its own session waits for itself. */
function running(session: Session, work: () => Promise<void>): Promise<void> {
  const done = Promise.resolve(session.running)
    .then(work)
    .catch((error) => {
      if (error instanceof Stalled) session.running = undefined // what queued behind it stalls too
      if (!(error instanceof ModelError)) throw error
      session.messages.findLast(({ info }) => info.role === "assistant")!.info.error = error.told
      note("session-error", { message: error.message })
      emit("session.error", { sessionID: session.info.id, error: error.told })
      state.setStatus(session, "idle")
    })
  session.running = done.catch((error) => (error instanceof Stalled ? new Promise(() => {}) : undefined))
  return done.then(() => state.setStatus(session, "idle"))
}

export const compact = (session: Session) => running(session, () => askForSummary(session, false))

export async function prompt(session: Session, turn: Turn): Promise<Message> {
  const command = { sessionID: session.info.id, arguments: turn.arguments ?? "Ada" }
  const parts = copy(turn.parts)
  if (turn.command) await trigger("command.execute.before", { command: turn.command, ...command }, { parts })
  const user = await receive(session, { ...turn, parts })
  if (turn.noReply) return user
  await running(session, async () => {
    if (session.owesSummary) return summarise(session)
    for (const calls of [...inReplies(turn.calls ?? []), []]) {
      if (!session.info.parentID) position.tool_call = turn.calls?.indexOf(calls[0]) ?? -1
      await step(session, user, turn, calls)
    }
    if (turn.overflows) await askForSummary(session, true)
  })
  emit("session.diff", { sessionID: session.info.id, diff: [] })
  if (turn.command) emit("command.executed", { name: turn.command, ...command, messageID: user.info.id })
  return session.messages.at(-1)!
}
