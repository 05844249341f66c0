// The host's tools really run. The world is set so that each gives what the scenario says.
import { busy } from "../clock.ts"
import { type Data, fs, isPluginRunning, observe, recorded, script } from "../record.ts"
import { type ToolCall, argumentsOf, customTools, inReplies } from "../tools.ts"
import { ask, tell, untouchedFetch } from "./server.ts"
import { hostsTools } from "./start.ts"

const { dirname, resolve } = require("node:path")
const STAND_INS = "http://stand-in.invalid/"

export interface Scripted {
  call: ToolCall
  args: Data
  index: number // in the turn, or -1 in a sub-agent
  isOwn: boolean
}

export const scripted = new Map<string, Scripted>()
export const upcoming: Scripted[] = [] // in the turn
const mcpTools = new Map<string, Set<string>>()
let inHand: ToolCall | undefined

const isMcp = ({ tool, recording }: ToolCall) =>
  recording.endsWith(".mcp") && tool.includes("_") && !customTools().has(tool) && !hostsTools.has(tool)

// A probe may name /dev/zero, which the host would read without end.
function isDevice(path: unknown): boolean {
  return (
    String(path).startsWith("/dev/") &&
    fs.existsSync(String(path)) &&
    !fs.statSync(String(path)).isDirectory()
  )
}

/** Tells the model what to answer in a session. */
export async function rehearse(session: string, calls: ToolCall[], last: Data, isMain = true): Promise<void> {
  if (isMain) upcoming.length = 0
  const made = (call: ToolCall) => {
    const id = `call_${scripted.size + 1}`
    const isOwn = customTools().has(call.tool)
    const args = argumentsOf(call, isOwn)
    if (isDevice(args.filePath)) args.filePath = script.directory + args.filePath
    scripted.set(id, { call, args, index: isMain ? calls.indexOf(call) : -1, isOwn })
    if (isMain) upcoming.push(scripted.get(id)!)
    return call.tool === "invalid"
      ? { id, tool: args.tool, arguments: {} }
      : { id, tool: call.tool, arguments: args }
  }
  const answers = inReplies(calls).map((together) => ({ calls: together.map(made) }))
  await tell("/answers", { session, answers: [...answers, last] })
}

/** A server that the configuration names and that starts is left alone. Any other gets a stand-in. */
export async function connectServers(calls: ToolCall[]): Promise<void> {
  const wanted = calls.flatMap((call) => [call, ...(call.inner ?? [])]).filter(isMcp)
  const status: Data = wanted.length ? await ask("GET", "/mcp") : {}
  for (const { tool } of wanted) {
    const name = Object.keys(status).find((each) => tool.startsWith(`${each}_`)) ?? tool.split("_")[0]
    const offered = mcpTools.get(name) ?? new Set()
    const own = tool.slice(name.length + 1)
    if (offered.has(own) || (status[name]?.status === "connected" && !offered.size)) continue
    mcpTools.set(name, offered.add(own))
    await ask("POST", "/mcp", { name, config: { type: "remote", url: STAND_INS + name, oauth: false } })
  }
}

export function forgetTools(): void {
  mcpTools.clear()
  scripted.clear()
}

function provideFile(path: unknown, text: string, isEnough: (held: string) => boolean): void {
  const file = resolve(script.directory, String(path))
  try {
    fs.mkdirSync(dirname(file), { recursive: true })
    if (!fs.existsSync(file) || !isEnough(fs.readFileSync(file, "utf8"))) fs.appendFileSync(file, text)
  } catch {} // a probe may name a path that cannot exist, and then the tool fails
}

export function prepareFor({ call, args, index }: Scripted): void {
  inHand = call
  if (index >= 0) upcoming.shift()
  if (call.fails) return
  if (call.tool === "read") provideFile(args.filePath, call.result ?? "one\n", () => true)
  if (call.tool === "edit")
    provideFile(args.filePath, args.oldString, (held) => held.includes(args.oldString))
  if (call.tool === "bash") {
    const { output, metadata } = recorded(call.recording)[1]
    fs.writeFileSync(`${script.shell}.output`, metadata.exit ? "" : output)
    fs.writeFileSync(`${script.shell}.exit`, String(metadata.exit))
    fs.writeFileSync(`${script.shell}.command`, "")
  }
}

export const commandThatRan = () => fs.readFileSync(`${script.shell}.command`, "utf8")

function asMcpServer(name: string, body: unknown): Response {
  const { id, method, params } = typeof body === "string" ? JSON.parse(body) : ({} as Data)
  if (id === undefined) return new Response(null, { status: method ? 202 : 405 })
  const inputSchema = { type: "object", properties: { content: { type: "string" } } }
  const results: Data = {
    initialize: {
      protocolVersion: params?.protocolVersion,
      capabilities: { tools: {} },
      serverInfo: { name, version: "1" },
    },
    "tools/list": { tools: [...(mcpTools.get(name) ?? [])].map((tool) => ({ name: tool, inputSchema })) },
    "tools/call": { ...recorded("tool.execute.after.mcp")[1], isError: Boolean(inHand?.fails) },
  }
  return Response.json({ jsonrpc: "2.0", id, result: results[method] ?? {} })
}

async function fetchForTheHost(resource: any, options: any): Promise<Response> {
  const url = String(resource?.url ?? resource)
  if (url.startsWith(STAND_INS)) return asMcpServer(url.slice(STAND_INS.length), options?.body)
  const { hostname, port } = new URL(url)
  if (hostname === "127.0.0.1" && +port === script.modelPort) {
    busy.count++
    return untouchedFetch(resource, options).finally(() => busy.count--)
  }
  if (inHand?.tool === "webfetch" && (inHand.fails || +port !== script.hostPort))
    return new Response("A page.", { status: inHand.fails ? 500 : 200 })
  if (!/^(localhost|127\.0\.0\.1|)$/.test(hostname)) throw new TypeError("The sandbox is offline.")
  return untouchedFetch(resource, options)
}

/** The host's own requests and programs stay out of what the fakes record about the plugin. */
export function serveTheHost(): void {
  const forThePlugin = fetch
  const either = (resource: any, options: any) =>
    (isPluginRunning() ? forThePlugin : fetchForTheHost)(resource, options)
  globalThis.fetch = Object.assign(either, { preconnect() {} })
  observe(require("node:child_process"), "spawn", (args) => {
    if (isPluginRunning() || !Array.isArray(args[1])) return
    if (args[0] === "git" && script.git) args[0] = script.git
    args[2] = { ...args[2], env: { ...(args[2]?.env ?? process.env), HOOKPROOF_NOTES: "/nowhere" } }
  })
}
