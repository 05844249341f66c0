// Call plugins as the host does: hooks one after another and awaited, `event` all at once and not awaited.
import { Changes, heldFields } from "./changes.ts"
import { Hung, busy, patiently, secondsSkipped } from "./clock.ts"
import { type Call, type Data, copy, current, describe, note, position, script } from "./record.ts"
import { watch } from "./watch.ts"

export interface Plugin {
  origin: { file: string; name: string }
  hooks: any
}

/** The host waits for ever. Here the step is given up, so that the next one can still be tried. */
export class Stalled extends Error {}

export function passOverAStall(error: unknown): void {
  if (!(error instanceof Stalled)) throw error
}

export const plugins: Plugin[] = []
export const toolFiles: { found: Plugin[]; failure?: { error: unknown } } = { found: [] }
const outOfTime = new Set<string>()
const focusedOutputs = new WeakSet<Data>()
let calls = 0
let events = 0
let queue: Promise<unknown> = Promise.resolve()

/** At once, as in the host. A scenario may ask what would happen if no two calls overlapped. */
function inTurn(work: () => unknown): unknown {
  return script.oneAtATime ? (queue = queue.then(work, work)) : work()
}

export function begin(hook: string, origin: Plugin["origin"], about = "", session = ""): Call {
  const call = { id: calls++, hook, about, over: false }
  note("call", { call: call.id, hook, about, session, ...origin, ...position })
  return call
}

/** Starts the call's clock, and gives the function that notes how it ended. */
export function timed(call: Call): (ending: string, error?: Data) => void {
  const [skipped, start] = [secondsSkipped(), performance.now()]
  return (ending, error) => {
    note("done", {
      call: call.id,
      ending,
      error,
      waited: secondsSkipped() - skipped,
      seconds: (performance.now() - start) / 1000,
    })
  }
}

export async function awaited<Value>(call: Call, work: () => Value | Promise<Value>): Promise<Value> {
  const end = timed(call)
  try {
    const value = await patiently(current.run(call, async () => work()))
    end("returned")
    return value
  } catch (error) {
    if (!(error instanceof Hung)) throw (end("threw", describe(error)), error)
    end(error.message)
    if (error.message === "limit") outOfTime.add(call.hook)
    throw new Stalled()
  }
}

/** `fire --set`: fields of one hook's arguments are replaced, the first time that it is called. */
export function override(hook: string, about: string, roots: Data): void {
  const focus = script.focuses.findLast((each: Data) => each.step <= position.step)
  if (focus?.hook !== hook || (focus.about && focus.about !== about) || focus.isDone) return
  focus.isDone = true
  for (const [path, value] of focus.fields) {
    path.slice(0, -1).reduce((holder: Data, key: string) => (holder[key] ??= {}), roots)[path.at(-1)] = value
  }
  note("input", roots)
  if (roots.output) focusedOutputs.add(roots.output)
}

/** What a hook did to its `output`. Only that of a step's own event is kept whole. */
export function noteChanges(call: Call, changes: Changes, output: Data, returned: unknown): void {
  current.run(call, () => {
    changes.noteLost(returned)
    note("added", { texts: changes.added() })
    try {
      if (focusedOutputs.has(output)) note("output", { output })
    } catch {} // it holds what JSON cannot
  })
}

export async function trigger<Output extends Data>(
  hook: string,
  input: Data,
  output: Output,
  about = "",
): Promise<Output> {
  override(hook, about, { input, output })
  const held = heldFields(hook, output)
  for (const { origin, hooks } of plugins) {
    const handler = hooks[hook] // throws for an export that returned nothing, as in the host
    if (!handler || outOfTime.has(hook)) continue
    const call = begin(hook, origin, about, input.sessionID)
    const changes = new Changes(call, output, held)
    try {
      const returned = await awaited(call, () =>
        inTurn(() => handler(watch(input, ["input"], call), watch(output, ["output"], call))),
      )
      await new Promise(setImmediate) // the host takes a few turns of the loop before it reads `output`
      noteChanges(call, changes, output, returned)
    } finally {
      call.over = true
    }
  }
  return output
}

export function emit(type: string, properties: Data): void {
  const listeners = plugins.filter(({ hooks }) => hooks?.event != null)
  if (!listeners.length && !script.focuses.some((each: Data) => each.about === type)) return
  const input = {
    event: { id: `evt_${String(++events).padStart(26, "0")}`, type, properties: copy(properties) },
  }
  override("event", type, { input })
  for (const { origin, hooks } of listeners) {
    const call = begin("event", origin, type, properties.sessionID)
    const end = timed(call)
    let result: unknown
    try {
      result = current.run(call, () => inTurn(() => hooks.event(watch(input, ["input"], call))))
    } catch (error) {
      end("threw at once", describe(error))
      throw new Stalled()
    }
    busy.count++
    Promise.resolve(result)
      .then(
        () => end("returned"),
        (error) => end("threw", describe(error)),
      )
      .finally(() => busy.count--)
  }
}

/** `config` and `dispose`, whose errors the host only logs. */
export async function notify(hook: "config" | "dispose", ...args: Data[]): Promise<void> {
  override(hook, "", { input: args[0] ?? {} })
  for (const { origin, hooks } of plugins.filter((plugin) => plugin.hooks?.[hook] != null)) {
    await awaited(begin(hook, origin), () => hooks[hook](...args)).catch((error) => {
      if (error instanceof Stalled) throw error
    })
  }
}
