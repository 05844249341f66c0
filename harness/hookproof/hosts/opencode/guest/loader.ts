// Import each module, and call its exports by the host's rules.
import { type Plugin, Stalled, awaited, begin, plugins, toolFiles } from "./dispatch.ts"
import { type Data, note, script } from "./record.ts"
import { noteRegistrations } from "./registrations.ts"
import { v2FormOf } from "./setup.ts"
import { v2Plugins } from "./v2.ts"
import { watch } from "./watch.ts"

type Factory = (context: Data, options: unknown) => unknown

const kindOf = (value: unknown) => (value === null ? "null" : Array.isArray(value) ? "array" : typeof value)
const isObject = (value: any): value is Data => kindOf(value) === "object"

/** The factories by export name, or the rule that the module breaks and the export that breaks it. */
export function factoriesOf(exports: Data): Map<string, Factory> | [rule: string, name: string] {
  const main = exports.default
  if (isObject(main) && ("id" in main || "server" in main || "tui" in main)) {
    if (main.server === undefined)
      return [v2FormOf(main) || typeof main.tui === "function" ? "other-api" : "no-server", "default"]
    if (typeof main.server !== "function") return ["no-server", "default"]
    if (main.tui !== undefined) return ["server-and-tui", "default"]
    if (typeof main.id !== "string" || !main.id.trim()) {
      if (main.id !== undefined || !script.isPackage) return ["no-id", "default"]
    }
    return new Map([["default", main.server.bind(main)]])
  }
  const factories = new Map<string, Factory>()
  const seen = new Set<unknown>()
  for (const [name, value] of Object.entries(exports)) {
    if (seen.has(value)) continue
    seen.add(value)
    const factory = typeof value === "function" ? value : value?.server
    if (typeof factory !== "function") return ["not-a-function", name]
    factories.set(name, factory)
  }
  return factories
}

function keysOf(hooks: unknown, depth = 0): Data {
  if (!isObject(hooks)) return {}
  const inherited = Object.getPrototypeOf(hooks)
  const methods = inherited && inherited !== Object.prototype ? Object.getOwnPropertyNames(inherited) : []
  const names = [...Object.keys(hooks), ...methods.filter((name) => name !== "constructor")].slice(0, 200)
  const isSchema = (value: any) =>
    Boolean(value?._zod ?? value?._def) || (value?.type === "object" && isObject(value.properties))
  // A hook's name may be spelled out as nested keys, however deep.
  const isPartOfHook = (name: string) => Object.keys(script.hooks).some((hook) => hook.includes(`${name}.`))
  const shape = (name: string, value: unknown) => {
    if (isSchema(value)) return "schema"
    const goesOn = depth < 2 || (depth < 5 && isPartOfHook(name))
    return isObject(value) && goesOn ? keysOf(value, depth + 1) : kindOf(value)
  }
  return Object.fromEntries(names.map((name) => [name, shape(name, hooks[name])]))
}

export function noteModule(file: string, exports: Data, refused: string[]): void {
  const names = Object.fromEntries(Object.entries(exports).map(([name, value]) => [name, kindOf(value)]))
  const main = exports.default
  note("module", { file, exports: names, refused, main: keysOf(main, 2), v2: v2FormOf(main) ?? "" })
}

export const isTool = (value: unknown) =>
  isObject(value) && ["args", "description", "execute"].every((key) => key in value)

export const toolName = (file: string, name: string) =>
  script.toolFiles[file] + (name === "default" ? "" : `_${name}`)

export function addToolFile(file: string, exports: Data): void {
  const passedOver = Object.entries(exports).filter(([, value]) => !isTool(value))
  note("tool-file", {
    file,
    others: Object.fromEntries(
      passedOver.map(([name, value]) => [name, isObject(value) ? keysOf(value, 2) : kindOf(value)]),
    ),
  })
  for (const [name, value] of Object.entries(exports).filter(([, value]) => isTool(value))) {
    const [origin, hooks] = [{ file, name }, { tool: { [toolName(file, name)]: value } }]
    toolFiles.found.push({ origin, hooks })
    note("plugin", { ...origin, returned: "object", keys: keysOf(hooks) })
  }
}

export function addPlugin(origin: Plugin["origin"], hooks: unknown): void {
  plugins.push({ origin, hooks })
  note("plugin", { ...origin, returned: kindOf(hooks), keys: keysOf(hooks) })
  noteRegistrations(origin, hooks)
}

const imported = (file: string) =>
  awaited(begin("import", { file, name: "" }), () => import(`${script.install}/${file}`))

async function loadModule(file: string, options: unknown, context: Data): Promise<void> {
  const exports = await imported(file)
  if (v2FormOf(exports.default) === "setup")
    v2Plugins.push({ origin: { file, name: "default" }, main: exports.default, options })
  const factories = factoriesOf(exports)
  noteModule(file, exports, Array.isArray(factories) ? factories : [])
  for (const [name, factory] of Array.isArray(factories) ? [] : factories) {
    const call = begin("factory", { file, name })
    const hooks = await awaited(call, () => factory(watch(context, ["context"], call), options))
    addPlugin({ file, name }, hooks)
  }
}

export async function load(context: Data): Promise<void> {
  for (const { file, options } of script.modules) {
    await loadModule(file, options ?? undefined, context).catch((error) => {
      if (error instanceof Stalled) throw error
    })
  }
}

/** Unlike a plugin, a file of tools that cannot be imported is not skipped. */
export async function loadToolFiles(): Promise<void> {
  try {
    for (const file of Object.keys(script.toolFiles)) addToolFile(file, await imported(file))
  } catch (error) {
    toolFiles.failure = { error }
  }
}
