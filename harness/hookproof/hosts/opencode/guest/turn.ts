// A prompt and all that follows it, in the order recorded from the real host.
import { Stalled, emit, trigger } from "./dispatch.ts"
import { ModelError, asModelError, history, request } from "./model.ts"
import { type Data, copy, note, position, recorded } from "./record.ts"
import * as state from "./state.ts"
import type { Message, Session } from "./state.ts"
import { type ToolCall, callTool, offerTools } from "./tools.ts"

export interface Turn {
  parts: Data[]
  calls?: ToolCall[]
  reply?: string
  command?: string
  overflows?: boolean
  fails?: boolean
  noReply?: boolean
}

async function receive(session: Session, turn: Turn): Promise<Message> {
  const message = state.userMessage(session)
  const { id: messageID, sessionID, agent, model } = message.info
  const parts = turn.parts.map((part) => ({ ...part, messageID, sessionID, id: state.newId("prt") }))
  const input = session.info.parentID ? { sessionID, agent, model: { ...model }, messageID } : { sessionID }
  await trigger("chat.message", input, { message: message.info, parts })
  for (const part of parts as Data[]) {
    for (const [field, prefix] of Object.entries({ id: "prt", sessionID: "ses", messageID: "msg" })) {
      if (String(part?.[field]).startsWith(prefix)) continue
      throw new state.Rejected("chat.message", `each part's \`${field}\` must start with \`${prefix}\``)
    }
  }
  state.saveMessage(session, message)
  for (const part of copy(parts)) state.savePart(message, part)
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

async function nameSession(session: Session, user: Message): Promise<void> {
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
  return {
    child: child.info.id,
    answer: child.messages.at(-1)?.parts.findLast(({ type }) => type === "text")?.text ?? "",
  }
}

async function step(session: Session, user: Message, turn: Turn, call?: ToolCall): Promise<void> {
  const earlier = session.messages.slice(session.firstShown)
  const message = state.assistantMessage(user.info, user.info.agent)
  state.setStatus(session, "busy")
  state.saveMessage(session, message)
  await offerTools()
  if (state.isUntitled(session) && session.messages.length === 2) await nameSession(session, user)
  await request(session, user.info, "agent", await history(earlier, "agent"))
  if (turn.fails) throw new ModelError("The provider gave no answer.")
  const act = () =>
    call
      ? callTool(call, session, message, delegate).then(() => "tool-calls")
      : say(message, turn.reply ?? "Done.")
  await answer(session, message, act)
}

async function summarise(session: Session, auto: boolean): Promise<void> {
  const earlier = session.messages.slice(session.firstShown)
  const sessionID = session.info.id
  const user = state.userMessage(session)
  state.saveMessage(session, user)
  state.savePart(user, { type: "compaction", auto })
  state.setStatus(session, "busy")
  const asked = await trigger(
    "experimental.session.compacting",
    { sessionID },
    { context: [], prompt: undefined },
  )
  const conversation = (await history(earlier, "compaction")).map(([, text]) => text)
  const text = (
    asked.prompt != null ? [asked.prompt, ...conversation] : [...conversation, ...asked.context]
  ).join("\n\n")
  const message = state.assistantMessage(user.info, "compaction")
  message.info.summary = true
  state.saveMessage(session, message)
  await request(session, user.info, "compaction", [["user", text]])
  await answer(session, message, () => say(message, "A summary of the work so far."))
  session.firstShown = session.messages.indexOf(user)
  const [input] = recorded("experimental.compaction.autocontinue")
  const resume =
    auto &&
    (await trigger(
      "experimental.compaction.autocontinue",
      { ...input, sessionID, message: user.info },
      { enabled: true },
    ))
  emit("session.compacted", { sessionID })
  if (resume && resume.enabled) await step(session, user, { parts: [] })
}

/** A session does one thing at a time, so a hook that awaits a reply in its own session waits for itself. */
function running(session: Session, work: () => Promise<void>): Promise<void> {
  const done = Promise.resolve(session.running)
    .then(work)
    .catch((error) => {
      if (error instanceof Stalled) session.running = undefined // what queued behind it stalls too
      if (!(error instanceof ModelError)) throw error
      note("session-error", { message: error.message })
      emit("session.error", {
        sessionID: session.info.id,
        error: { name: "UnknownError", data: { message: error.message } },
      })
      state.setStatus(session, "idle")
    })
  session.running = done.catch((error) => (error instanceof Stalled ? new Promise(() => {}) : undefined))
  return done.then(() => state.setStatus(session, "idle"))
}

export const compact = (session: Session) => running(session, () => summarise(session, false))

export async function prompt(session: Session, turn: Turn): Promise<Message> {
  const command = { sessionID: session.info.id, arguments: "Ada" }
  const parts = copy(turn.parts)
  if (turn.command) await trigger("command.execute.before", { command: turn.command, ...command }, { parts })
  const user = await receive(session, { ...turn, parts })
  if (turn.noReply) return user
  await running(session, async () => {
    for (const [index, call] of [...(turn.calls ?? []), undefined].entries()) {
      if (!session.info.parentID) position.tool_call = call ? index : -1
      await step(session, user, turn, call)
    }
    if (turn.overflows) await summarise(session, true)
  })
  emit("session.diff", { sessionID: session.info.id, diff: [] })
  if (turn.command) emit("command.executed", { name: turn.command, ...command, messageID: user.info.id })
  return session.messages.at(-1)!
}
