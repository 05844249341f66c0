// Stand between a hook and its arguments, to note which fields it reads and which it sets.
import { type Call, type Data, caller, current, frames, note, observe, script } from "./record.ts"

interface Watched {
  proxy: object
  path: string[]
  call: Call
}

const NOT_FIELDS = new Set(["then", "toJSON", "length", "inspect", "__esModule", "$$typeof"])
const LOOKS = 40 // at the stack, for one field of one kind of call

const watched = new WeakMap<object, Watched>()
const targets = new WeakMap<object, object>()
const pluginsOwn = new WeakSet<object>()
const roots = new WeakMap<Call, Data>()
const looks = new Map<string, number>()
const noted = new Set<string>()

export const assignments = new WeakMap<Call, Map<string, ReturnType<typeof frames>>>()
export const unwrapped = (value: any) => targets.get(value) ?? value

const isPlain = (value: any) =>
  Array.isArray(value) || (value && Object.getPrototypeOf(value) === Object.prototype)

function noteRead({ path, call }: Watched, key: string, found: boolean): void {
  const field = `${call.hook} ${call.about} ${path} ${key} ${found}`
  const count = looks.get(field) ?? 0
  if (count >= LOOKS) return
  looks.set(field, count + 1)
  const frame = caller()
  if (!frame || noted.has(field + frame)) return
  noted.add(field + frame)
  note("read", { call: call.id, path: [...path, key], found, frames: [frame.slice(0, 2)], column: frame[2] })
}

function noteWrite({ path, call }: Watched, key: string, value: unknown): void {
  if (path[0] !== "output" || current.getStore() !== call) return
  const text = typeof value === "string" ? value : ""
  if (call.over) note("lost", { how: "late", field: path[1] ?? key, text, frames: frames() })
  else if (path.length === 1) assignments.set(call, (assignments.get(call) ?? new Map()).set(key, frames()))
}

/** A field that the host never sends, where the scenario asks what the hook would do with it. */
function supplied({ path, call }: Watched, key: string): unknown {
  const wanted = [...path, key].join()
  const field = script.supplied?.find((each: Data) => each.hook === call.hook && each.path.join() === wanted)
  if (!field?.source.length) return field && "made-up"
  return field.source.reduce((holder: Data, name: string) => holder?.[name], roots.get(call))
}

const handler: ProxyHandler<Data> = {
  get(target, key) {
    const value = Reflect.get(target, key)
    // A proxy must report a frozen object's values as they are.
    if (typeof key !== "string" || Object.isFrozen(target)) return value
    const entry = watched.get(target)!
    const isList = Array.isArray(target)
    if (!isList && !NOT_FIELDS.has(key) && !(key in Object.prototype))
      noteRead(entry, key, value !== undefined)
    if (value === undefined) return supplied(entry, key)
    return watch(value, [...entry.path, isList ? "*" : key], entry.call)
  },
  set(target, key, value) {
    if (isPlain(value) && !targets.has(value)) pluginsOwn.add(value)
    noteWrite(watched.get(target)!, String(key), value)
    return Reflect.set(target, key, unwrapped(value))
  },
}

/** One proxy for each object, since a plugin may use the object as a key in a later hook. */
export function watch(value: any, path: string[], call: Call): any {
  if (!isPlain(value) || pluginsOwn.has(value) || targets.has(value)) return value
  if (path.length === 1) roots.set(call, { ...roots.get(call), [path[0]]: value })
  const proxy = watched.get(value)?.proxy ?? new Proxy(value, handler)
  watched.set(value, { proxy, path, call })
  targets.set(proxy, value)
  return proxy
}

export function withoutProxies(value: any, seen = new Map<object, object>()): any {
  const plain = unwrapped(value)
  if (!isPlain(plain) || seen.has(plain)) return seen.get(plain) ?? plain
  const twin: Data = Array.isArray(plain) ? [] : {}
  seen.set(plain, twin)
  for (const key of Object.keys(plain)) twin[key] = withoutProxies(plain[key], seen)
  return twin
}

observe(globalThis, "structuredClone", (args) => (args[0] = withoutProxies(args[0])))
