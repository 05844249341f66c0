// The script that the harness wrote, and the record that it reads back: one JSON object a line.
import { AsyncLocalStorage } from "node:async_hooks"
import { columnInFile } from "./probes.ts"

// require, since importing node:fs as a module would load its streams at every start.
export const fs: typeof import("node:fs") = require("node:fs")

export type Data = Record<string, any>
export type Frame = [file: string, line: number, column?: number]

export interface Call {
  id: number
  hook: string
  about: string
  over: boolean
}

const MOST_BYTES = 48 * 1024 * 1024
const LONGEST_TEXT = 200_000

export const script: Data = {}
export const current = new AsyncLocalStorage<Call>()
export const position = { step: -1, tool_call: -1 }

const { writeSync } = fs
let records = -1
let written = 0

/** The simulation plays one script. The real host may play several, one after another. */
export function follow(path: string): void {
  Object.assign(script, JSON.parse(fs.readFileSync(path, "utf8")))
  Object.assign(position, { step: -1, tool_call: -1 })
  if (records >= 0) fs.closeSync(records)
  records = fs.openSync(script.records, "a")
  written = 0
}

follow(process.env.HOOKPROOF_SCRIPT ?? process.argv[2])

export function enterStep(step: number): void {
  Object.assign(position, { step, tool_call: -1 })
  if (script.stepFile) fs.writeFileSync(script.stepFile, String(step))
  if (script.stepFile) note("step", { number: step })
}

export function note(kind: string, details: Data): void {
  if (written > MOST_BYTES && kind !== "end") return
  const cut = (_: string, value: unknown) =>
    typeof value === "string" ? value.slice(0, LONGEST_TEXT) : value
  const line = JSON.stringify({ kind, call: current.getStore()?.id, ...details }, cut)
  written += writeSync(records, line + "\n")
}

function sites(stack: unknown): Frame[] {
  const found = String(stack ?? "").matchAll(
    /^\s+at (?:[^/]*?\(|async )?(?:file:\/\/)?(\/.+?):(\d+)(?::(\d+))?\)?$/gm,
  )
  return [...found]
    .map((site): Frame => [site[1], Number(site[2]), Number(site[3] ?? 1)])
    .filter(([file]) => !file.startsWith(import.meta.dir))
}

const isPlugins = ([file]: Frame) => file.startsWith(script.install + "/") && !file.includes("/node_modules/")
const relative = ([file, line]: Frame): Frame => [file.slice(script.install.length + 1), line]

/** The plugin's own lines in a stack, innermost first. */
export function frames(stack: unknown = new Error().stack): Frame[] {
  return sites(stack).filter(isPlugins).slice(0, 4).map(relative)
}

/** The plugin's line and column that are running, unless a library or the host is. */
export function caller(): Frame | undefined {
  const [site] = sites(new Error().stack)
  if (!site || !isPlugins(site)) return
  const [file, line] = relative(site)
  return [file, line, columnInFile(file, line, site[2]!)]
}

/** Whether the plugin or one of its libraries is running, and not the real host, whose code is in /$bunfs. */
export const isPluginRunning = () =>
  Boolean(current.getStore()) || sites(new Error().stack).some(([file]) => !file.startsWith("/$bunfs/"))

export function describe(thrown: any): Data {
  const error = (thrown instanceof AggregateError && thrown.errors[0]) || thrown
  const place: Frame[] = error?.position?.file ? [[error.position.file, error.position.line]] : []
  return {
    name: String(error?.name ?? "Error"),
    message: String(error?.message ?? error).slice(0, 2000),
    code: String(error?.code ?? ""),
    stderr: String(error?.stderr ?? "").slice(0, 2000),
    specifier: String(error?.specifier ?? ""),
    frames: [...place.filter(isPlugins).map(relative), ...frames(error?.stack ?? "")],
  }
}

/** Calls `before` ahead of owner[name]. A proxy keeps the function's own properties. */
export function observe(owner: any, name: string, before: (args: any[]) => void): void {
  owner[name] = new Proxy(owner[name], {
    apply(original, self, args) {
      before(args)
      return Reflect.apply(original, self, args)
    },
  })
}

const payloads: Record<string, string> = {}

/** A recorded hook call's arguments, as they would be in this project. */
export function recorded(name: string): any {
  const local = (_: string, project: string) =>
    JSON.stringify(project ? script.directory : script.home).slice(1, -1)
  payloads[name] ??= fs.readFileSync(`${script.payloads}/${name}.json`, "utf8")
  const value = JSON.parse(payloads[name].replace(/\/home\/user(\/project)?/g, local))
  return value.args ?? value
}

export const copy = <Value>(value: Value): Value => JSON.parse(JSON.stringify(value))
