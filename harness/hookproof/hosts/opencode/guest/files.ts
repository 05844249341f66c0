// What a plugin writes to files, and a slow disk for the scenarios that ask for one.
import { current, frames, fs, note, script } from "./record.ts"

const SLOW = 100 // ms on the clock that skips, so all the reads that have begun end first
const LONGEST = 20_000

type How = "replace" | "append" | "rename"

// A call in tail position leaves no frame of the plugin's.
const isPlugins = () => Boolean(current.getStore()) || frames().length > 0

/** False if it is not the plugin that writes. */
function noteWrite(how: How, [target, data, options]: any[]): boolean {
  const name = how === "rename" ? data : (target?.name ?? target)
  if (!isPlugins() || !(typeof name === "string" || name instanceof URL)) return false
  const path = require("node:path").resolve(name instanceof URL ? Bun.fileURLToPath(name) : name)
  const text = how !== "rename" && (typeof data === "string" || Buffer.isBuffer(data)) ? String(data) : ""
  const appends = String(options?.flag).startsWith("a")
  note("write", { path, how: appends ? "append" : how, text: text.slice(0, LONGEST), frames: frames() })
  return true
}

function watchWrites(owner: any, name: string, how: How, givesPromise = false): void {
  owner[name] = new Proxy(owner[name], {
    apply(original, self, args) {
      const write = () => Reflect.apply(original, self, args)
      const isSlow = noteWrite(how, args) && givesPromise && how === "replace" && script.slow === "files"
      return isSlow ? Bun.sleep(SLOW).then(write) : write()
    },
  })
}

/** The text is read at once, and handed over late. */
function slowDown(owner: any, name: string): void {
  const read = owner[name].bind(owner)
  const late = (...args: any[]) => read(...args).finally(isPlugins() ? () => Bun.sleep(SLOW) : undefined)
  Object.defineProperty(owner, name, { value: late })
}

function slowDownReads(): void {
  slowDown(fs.promises, "readFile")
  const open: any = Bun.file
  const file = (...args: any[]) => {
    const opened = open(...args)
    for (const name of ["text", "json"]) slowDown(opened, name)
    return opened
  }
  Object.assign(Bun, { file })
}

export function watchFiles(): void {
  if (script.slow === "files") slowDownReads()
  const kinds = { writeFile: "replace", appendFile: "append", rename: "rename" } as const
  for (const [name, how] of Object.entries(kinds)) {
    watchWrites(fs.promises, name, how, true)
    for (const each of [name, `${name}Sync`]) watchWrites(fs, each, how)
  }
  watchWrites(Bun, "write", "replace", true)
}
