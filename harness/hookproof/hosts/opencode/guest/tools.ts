// A tool call. Built-in and MCP tools give their recorded results, and a plugin's own tools really run.
import { Stalled, awaited, begin, emit, plugins, toolFiles, trigger } from "./dispatch.ts"
import { sampleArguments } from "./packages.ts"
import { type Data, fs, note, position, recorded, script } from "./record.ts"
import { type Message, type Session, newId, savePart } from "./state.ts"
import { watch } from "./watch.ts"

export interface ToolCall {
  tool: string
  args: Data
  recording: string
  result?: string
  variant?: string
  fails?: boolean
  asks?: boolean
  joins?: boolean
  inner?: ToolCall[]
}

const MOST_LINES = 2000
const MOST_BYTES = 50 * 1024

type Delegate = (parent: Session, args: Data, call: ToolCall) => Promise<{ child: string; answer: string }>

/** The calls, grouped by the reply of the model's that makes them. */
export function inReplies(calls: ToolCall[]): ToolCall[][] {
  const replies: ToolCall[][] = []
  for (const call of calls) call.joins && replies.length ? replies.at(-1)!.push(call) : replies.push([call])
  return replies
}

export function customTools(): Map<string, { origin: (typeof plugins)[number]["origin"]; definition: any }> {
  const entries = [...toolFiles.found, ...plugins].flatMap(({ origin, hooks }) =>
    Object.entries(hooks.tool ?? {}).map(([name, definition]) => [name, { origin, definition }] as const),
  )
  return new Map(entries)
}

export async function offerTools(): Promise<void> {
  if (toolFiles.failure) throw toolFiles.failure.error
  const custom = [...customTools()].map(([name, { definition }]) => [name, definition.description])
  for (const [toolID, description] of [
    ...script.offeredTools.map((name: string) => [name, `The ${name} tool.`]),
    ...custom,
  ]) {
    await trigger(
      "tool.definition",
      { toolID },
      { description, parameters: {}, jsonSchema: undefined },
      toolID,
    )
  }
}

/** Before any hook sees it, a long result is cut to whole lines. */
function cutToSize(result: Data): Data {
  const lines: string[] = result.output.split("\n")
  let bytes = -1
  const fits = (line: string, index: number) =>
    (bytes += Buffer.byteLength(line) + 1) <= MOST_BYTES && index < MOST_LINES
  const kept = lines.filter(fits)
  const truncated = kept.length < lines.length
  const ending = `\n\n...${lines.length - kept.length} lines truncated...\n\nThe tool call succeeded but the output was truncated.`
  const output = kept.join("\n") + (truncated ? ending : "")
  return { ...result, output, metadata: { ...result.metadata, truncated } }
}

export const unreadable = (result: unknown) =>
  result && typeof result === "object" ? "an object with no `output` text" : String(result)

async function runCustom(tool: string, args: Data, message: Message, callID: string): Promise<Data> {
  const { origin, definition } = customTools().get(tool)!
  const { id: messageID, sessionID, agent } = message.info
  const places = { directory: script.directory, worktree: script.project.worktree }
  const context = {
    sessionID,
    messageID,
    callID,
    agent,
    ...places,
    abort: new AbortController().signal,
    metadata() {},
    async ask() {},
  }
  const call = begin("execute", origin, tool, sessionID)
  note("arguments", { call: call.id, args })
  const result = await awaited(call, () => definition.execute(args, watch(context, ["toolContext"], call)))
  const output = typeof result === "string" ? result : result?.output
  if (typeof output === "string") note("added", { call: call.id, texts: [output] })
  if (typeof output === "string")
    return cutToSize({ title: result.title ?? "", output, metadata: result.metadata })
  note("rejected", { call: call.id, hook: "execute", why: unreadable(result) })
  throw new Error("the host cannot read the tool's result")
}

function changeFile(path: unknown, text: unknown): void {
  const file = require("node:path").resolve(script.directory, String(path))
  const event = fs.existsSync(file) ? "change" : "add"
  try {
    if (fs.realpathSync(require("node:path").dirname(file)).startsWith(script.directory))
      fs.writeFileSync(file, String(text), { flag: "wx" })
  } catch {} // it exists, or a probe named a path that cannot
  emit("file.edited", { file })
  emit("file.watcher.updated", { file, event })
}

async function runRecorded(
  call: ToolCall,
  args: Data,
  session: Session,
  part: Data,
  delegate: Delegate,
): Promise<Data> {
  const result = recorded(call.recording)[1]
  const { sessionID, callID, messageID } = part
  if (call.asks) {
    const asked = {
      ...recorded("event.permission.asked")[0].event.properties,
      id: newId("per"),
      sessionID,
      tool: { messageID, callID },
    }
    emit("permission.asked", asked)
    emit("permission.replied", { sessionID, requestID: asked.id, reply: "once" })
  }
  if (call.tool === "bash")
    await trigger("shell.env", { cwd: script.directory, sessionID, callID }, { env: {} })
  note("ran", { tool: call.tool, args, step: position.step })
  if (call.fails) throw new Error("The tool failed.")
  if (call.tool === "write" || call.tool === "edit") changeFile(args.filePath, args.content ?? args.newString)
  if (call.tool === "apply_patch") {
    for (const [, path] of String(args.patchText).matchAll(/^\*\*\* (?:Add|Update) File: (.+)/gm))
      changeFile(path, "")
  }
  if (call.tool === "todowrite") emit("todo.updated", { sessionID, todos: args.todos })
  if (call.tool === "task") {
    const { child, answer } = await delegate(session, args, call)
    const output = `<task id="${child}" state="completed">\n<task_result>\n${answer}\n</task_result>\n</task>`
    return cutToSize({
      title: args.description,
      metadata: { ...result.metadata, parentSessionId: sessionID, sessionId: child },
      output,
    })
  }
  return withScriptedResult(call, result)
}

export function withScriptedResult(call: ToolCall, result: Data): Data {
  if (call.result == null) return result
  if (result.content) return { ...result, content: [{ type: "text", text: call.result }] }
  return {
    ...result,
    output: call.result,
    metadata: { ...result.metadata, ...(call.tool === "bash" && { output: call.result }) },
  }
}

export function argumentsOf(call: ToolCall, isCustom: boolean): Data {
  if (!isCustom && call.recording.endsWith(".mcp") && Object.keys(call.args).length) return { ...call.args }
  const usual = isCustom
    ? sampleArguments(customTools().get(call.tool)!.definition?.args)
    : recorded(call.recording)[0].args
  return { ...usual, ...call.args }
}

export async function callTool(
  call: ToolCall,
  session: Session,
  message: Message,
  delegate: Delegate,
): Promise<void> {
  const { tool } = call
  const isCustom = script.runsOwnTools && customTools().has(tool)
  const args = argumentsOf(call, isCustom)
  const part = savePart(message, {
    type: "tool",
    tool,
    callID: newId("call"),
    state: { status: "pending", input: {}, raw: "" },
  })
  const input = { tool, sessionID: part.sessionID, callID: part.callID }
  const start = Date.now()
  let state: Data
  try {
    await trigger("tool.execute.before", input, { args }, tool)
    savePart(message, { ...part, state: { status: "running", input: args, time: { start } } })
    const result = await (isCustom
      ? runCustom(tool, args, message, part.callID)
      : runRecorded(call, args, session, part, delegate))
    const isMcp = "content" in result
    await trigger("tool.execute.after", { ...input, args }, result, tool)
    const text = (items: Data[]) =>
      items
        .filter(({ type }) => type === "text")
        .map((item) => item.text)
        .join("\n\n")
    state = {
      status: "completed",
      title: result.title ?? "",
      metadata: result.metadata ?? {},
      output: isMcp
        ? text(result.content)
        : typeof result.output === "string"
          ? result.output
          : JSON.stringify(result),
    }
  } catch (error: any) {
    if (error instanceof Stalled) throw error
    state = { status: "error", error: String(error?.message ?? error) }
  }
  savePart(message, { ...part, state: { ...state, input: args, time: { start, end: Date.now() } } })
}
