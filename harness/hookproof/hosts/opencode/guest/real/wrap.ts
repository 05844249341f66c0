// Stand between the real host and the plugin, to note each call. The host alone decides what is called.
import { Changes } from "../changes.ts"
import { type Plugin, begin, noteChanges, timed } from "../dispatch.ts"
import { addPlugin, addToolFile, factoriesOf, isTool, noteModule, toolName } from "../loader.ts"
import { isSpoken } from "../model.ts"
import { type Call, type Data, current, describe, fs, note, script } from "../record.ts"
import { watchedAuth, watchedProvider } from "../registrations.ts"
import { v2FormOf, watchedSetup } from "../setup.ts"
import { viewOf } from "../view.ts"
import { watch } from "../watch.ts"
import { watchedClient } from "./client.ts"
import { asGiven, outcomes, trigger } from "./observer.ts"
import { pending, progress } from "./patience.ts"

type Origin = Plugin["origin"]

const modules = new Map<string, { exports: Data; isCalled: boolean }>()

/** Calls `work` as `call`. What it returns or throws goes to the host unchanged. */
function run(call: Call, work: () => unknown, settled: (value: any) => unknown = (value) => value): any {
  const finish = timed(call)
  const step = () => call.hook !== "event" && progress.count++
  const end = (ending: string, error?: unknown) => {
    if (pending.delete(call)) finish(ending, ending.startsWith("threw") ? describe(error) : undefined)
    if (ending.startsWith("threw") && call.hook !== "event") outcomes.throws++
    step()
  }
  const returned = (value: unknown) => (end("returned"), settled(value))
  pending.set(call, end)
  step()
  let result: any
  try {
    result = current.run(call, work)
  } catch (error) {
    throw (end(call.hook === "event" ? "threw at once" : "threw", error), error)
  }
  if (typeof result?.then !== "function") return returned(result)
  return Promise.resolve(result).then(returned, (error) => {
    end("threw", error)
    if (call.hook !== "event") throw error // the host drops this promise, and the error is noted already
  })
}

/** Enough to tell whether a hook changed a list that the host goes on to validate. */
function listIn({ parts, system, messages }: Data): string {
  try {
    return JSON.stringify(parts ?? system ?? messages)
  } catch {
    return ""
  }
}

function callHook(origin: Origin, hook: string, handler: (...args: any[]) => unknown, args: any[]): unknown {
  const [input, output] = args
  if (hook === "config" || hook === "dispose") return run(begin(hook, origin), () => handler(...args))
  if (hook === "event") {
    const given = asGiven(input)
    if (!given) return
    const call = begin(hook, origin, given.event.type, given.event.properties?.sessionID)
    return run(call, () => handler(watch(given, ["input"], call)))
  }
  const { about, held, closings } = trigger(hook, input, output)
  closings.splice(0).forEach((close) => close())
  const call = begin(hook, origin, about, input.sessionID)
  const changes = new Changes(call, output, held)
  const before = listIn(output)
  const settled = (returned: unknown) => {
    if (listIn(output) !== before) outcomes.changed.add(hook)
    for (const { info, parts } of held.messages ?? []) {
      const texts = Array.isArray(parts) && parts.map((part) => part?.text)
      if (info && texts && !isSpoken(info)) note("unspoken", { call: call.id, role: info.role, texts })
    }
    const close = () => {
      if (!call.over) noteChanges(call, changes, output, returned)
      call.over = true
    }
    closings.push(close)
    setImmediate(close)
    return returned
  }
  return run(call, () => handler(watch(input, ["input"], call), watch(output, ["output"], call)), settled)
}

function watchedTool(origin: Origin, tool: string, definition: any): unknown {
  const execute = (args: Data, context: Data) => {
    const call = begin("execute", origin, tool, context.sessionID)
    note("arguments", { call: call.id, args })
    const settled = (result: any) => (outcomes.results.set(context.callID, { call, result }), result)
    return run(call, () => definition.execute(args, watch(context, ["toolContext"], call)), settled)
  }
  return viewOf(definition, (value, key) =>
    key === "execute" && typeof value === "function" ? execute : value,
  )
}

function watchedHooks(origin: Origin, hooks: any): unknown {
  return viewOf(hooks, (value, key) => {
    if (key === "tool") return viewOf(value, (definition, tool) => watchedTool(origin, tool, definition))
    if (key === "auth") return watchedAuth(origin, value, run)
    if (key === "provider") return watchedProvider(origin, value, run)
    if (typeof value !== "function" || !Object.hasOwn(script.hooks, key)) return value
    return function (this: unknown, ...args: unknown[]) {
      return callHook(origin, key, (...given) => value.apply(this && hooks, given), args)
    }
  })
}

/** The same names and kinds of value, and one function under two names is still one. */
function watchedExports(file: string, exports: Data): Data {
  const module = { exports, isCalled: false }
  modules.set(file, module)
  const watchedFactory =
    (origin: Origin, factory: Function, owner?: Data) => (context: Data, options: unknown) => {
      module.isCalled = true
      const call = begin("factory", origin)
      const given = watch({ ...context, client: watchedClient(context.client) }, ["context"], call)
      const settled = (hooks: unknown) => (addPlugin(origin, hooks), watchedHooks(origin, hooks))
      return run(call, () => factory.call(owner, given, options), settled)
    }
  const twins = new Map<unknown, unknown>()
  for (const [name, value] of Object.entries(exports).reverse()) {
    const server = typeof value?.server === "function" && watchedFactory({ file, name }, value.server, value)
    if (typeof value === "function") twins.set(value, watchedFactory({ file, name }, value))
    else twins.set(value, server ? viewOf(value, (inner, key) => (key === "server" ? server : inner)) : value)
  }
  const main = twins.get(exports.default) as Data
  if (v2FormOf(exports.default) === "setup") {
    const { setup } = watchedSetup({ file, name: "default" }, exports.default, run)
    twins.set(
      exports.default,
      viewOf(main, (inner, key) => (key === "setup" ? setup : inner)),
    )
  }
  return Object.fromEntries(Object.entries(exports).map(([name, value]) => [name, twins.get(value)]))
}

function watchedToolFile(file: string, exports: Data): Data {
  addToolFile(file, exports)
  const watched = ([name, value]: [string, unknown]) => [
    name,
    isTool(value) ? watchedTool({ file, name }, toolName(file, name), value) : value,
  ]
  return Object.fromEntries(Object.entries(exports).map(watched))
}

/** The host has started. The simulation's rules only put a name to a refusal that was seen. */
export function noteModules(): void {
  for (const [file, { exports, isCalled }] of modules) {
    const rule = factoriesOf(exports)
    noteModule(file, exports, !isCalled && Array.isArray(rule) ? rule : [])
  }
  modules.clear()
}

/** When the host imports a file of the plugin's, it gets the watched exports. The plugin's own imports do not. */
export function interceptImports(): void {
  Bun.plugin({
    name: "hookproof",
    setup(build) {
      build.onResolve({ filter: /\.[cm]?[jt]sx?$/ }, ({ path, importer }) => {
        const isUsers = path.startsWith(`${script.home}/`) && importer.startsWith("/$bunfs/")
        if (!script.watches || !isUsers || !fs.existsSync(path)) return
        // A file of tools from outside the project is linked into it.
        const real = fs.realpathSync(path)
        return real.startsWith(`${script.install}/`) ? { path: real, namespace: "watched" } : undefined
      })
      build.onLoad({ filter: /./, namespace: "watched" }, async ({ path }) => {
        const file = path.slice(script.install.length + 1)
        if (script.only && script.only !== file) return { loader: "object", exports: {} }
        const exports = await run(begin("import", { file, name: "" }), () => import(path))
        return {
          loader: "object",
          exports: (file in script.toolFiles ? watchedToolFile : watchedExports)(file, exports),
        }
      })
    },
  })
}
