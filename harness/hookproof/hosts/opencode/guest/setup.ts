// The `setup` of a v2 plugin, as both hosts call it.
import { type Plugin, begin } from "./dispatch.ts"
import { type Data, current, frames, note } from "./record.ts"
import { type Runner, intercept, noteMadeUp, viewOf } from "./view.ts"

type Origin = Plugin["origin"]

// Offline these lists are empty, and a user's are not.
const FROM_OUTSIDE = ["catalog", "integration"]

/** The function that the v2 loader takes from a default export: `effect`, `setup`, or none. */
export function v2FormOf(main: any): string | undefined {
  const has = (key: string, kind: string) => Object.hasOwn(main, key) && typeof main[key] === kind
  if (main && typeof main === "object" && has("id", "string"))
    return ["effect", "setup"].find((key) => has(key, "function"))
}

function watchedDraft(draft: Data, domain: string): Data {
  return viewOf(draft, (value, key) => {
    if (typeof value !== "function") return watchedDraft(value, domain)
    return (...args: any[]) => {
      const found = value(...args)
      const isEmpty = (key === "get" && !found) || (key === "list" && !found.length)
      if (isEmpty && FROM_OUTSIDE.includes(domain)) noteMadeUp(`an empty \`${domain}\``)
      if (args[0]?.authorize) note("uncalled", { what: "authorize", frames: frames() })
      return found
    }
  })
}

function watchedContext(origin: Origin, context: Data, run: Runner, changed: Set<string>): Data {
  const registers = (register: Function, argument: unknown) => {
    note("set-up", { ...origin, keys: {} })
    return current.exit(() => register(argument))
  }
  const ofModels = (register: Function, key: string) => (hook: unknown) => {
    note("uncalled", { what: `aisdk.${key}`, frames: frames() })
    return registers(register, hook)
  }
  return viewOf(context, (part, domain) => {
    if (!part) note("not-in-context", { name: domain })
    if (!part || domain === "options") return part
    if (domain === "aisdk") return viewOf(part, (value, key) => value && ofModels(value, key))
    if (domain === "plugin")
      return intercept(part, "add", (add, inner) => registers(add, watchedSetup(origin, inner, run)))
    return intercept(part, "transform", (transform, change) => {
      changed.add(domain)
      return registers(transform, (draft: Data) =>
        run(begin("transform", origin, domain), () => change(watchedDraft(draft, domain))),
      )
    })
  })
}

export function watchedSetup(origin: Origin, plugin: Data, run: Runner): Data {
  return intercept(plugin, "setup", async (setup, context) => {
    const call = begin("setup", origin)
    const changed = new Set<string>()
    const result = await run(call, () => setup(watchedContext(origin, context, run, changed)))
    const keys = result && typeof result === "object" ? Object.keys(result) : []
    note("setup-result", { call: call.id, keys })
    // The host applies a transform when it next rebuilds that list, and a race decides when that is.
    for (const domain of changed) await context[domain].reload().catch(() => {})
  })
}
