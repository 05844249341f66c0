// What a plugin writes to files, and a slow disk for the scenarios that ask for one.
import { frames, fs, note, script } from "./record.ts"

const SLOW_WRITE = 100 // ms on the clock that skips, so every read that has begun ends first
const LONGEST = 20_000

type How = "replace" | "append" | "rename"

/** False if it is not the plugin that writes. */
function noteWrite(how: How, [target, data, options]: any[]): boolean {
  const place = frames()
  const name = how === "rename" ? data : (target?.name ?? target)
  if (!place.length || !(typeof name === "string" || name instanceof URL)) return false
  const path = require("node:path").resolve(name instanceof URL ? Bun.fileURLToPath(name) : name)
  const text = how !== "rename" && (typeof data === "string" || Buffer.isBuffer(data)) ? String(data) : ""
  const appends = String(options?.flag).startsWith("a")
  note("write", { path, how: appends ? "append" : how, text: text.slice(0, LONGEST), frames: place })
  return true
}

function watchWrites(owner: any, name: string, how: How, givesPromise = false): void {
  owner[name] = new Proxy(owner[name], {
    apply(original, self, args) {
      const write = () => Reflect.apply(original, self, args)
      const isSlow = noteWrite(how, args) && givesPromise && how === "replace" && script.slow === "writes"
      return isSlow ? Bun.sleep(SLOW_WRITE).then(write) : write()
    },
  })
}

export function watchFiles(): void {
  const kinds = { writeFile: "replace", appendFile: "append", rename: "rename" } as const
  for (const [name, how] of Object.entries(kinds)) {
    watchWrites(fs.promises, name, how, true)
    for (const each of [name, `${name}Sync`]) watchWrites(fs, each, how)
  }
  watchWrites(Bun, "write", "replace", true)
}
