// What leaves a plugin: requests, programs and text for the terminal. Requests are steered to the fakes.
import { busy } from "./clock.ts"
import { watchFiles } from "./files.ts"
import { fromFake } from "./pace.ts"
import { frames, fs, note, observe, script } from "./record.ts"

const STALL_STATUS = 599 // the fake's word that it would never answer
const SLOW_REQUEST = 200 // ms
const LOCAL_PORT = Number(process.env.HOOKPROOF_LOCAL_PORT)
const PROXY_PORT = Number(process.env.HOOKPROOF_PROXY_PORT)
const isLocal = (host: string) => /^(localhost|127\.\d+\.\d+\.\d+|\[?::1\]?|0\.0\.0\.0)$/.test(host)

export const ownPorts = new Set<number>()
let applies: () => boolean

/** The plugin's own servers are no service of the fake's, and do not keep the clock from skipping. */
function watchServers(): void {
  const serve: any = Bun.serve
  Object.assign(Bun, {
    serve(options: any) {
      if (!applies()) return serve(options)
      note("listen", { port: Number(options?.port ?? 3000), frames: frames() })
      const server = serve(options)
      ownPorts.add(server.port)
      server.unref()
      return server
    },
  })
  if (!script.usesLibraries) return
  const { prototype } = require("node:net").Server
  const { listen } = prototype
  prototype.listen = function (...args: any[]) {
    if (!applies()) return listen.apply(this, args)
    note("listen", { port: Number(args[0]?.port ?? args[0]) || 0, frames: frames() })
    this.prependOnceListener("listening", () => (ownPorts.add(this.address()?.port), this.unref()))
    return listen.apply(this, args)
  }
}

function untilAborted(signal: AbortSignal): Promise<never> {
  return new Promise((_, reject) => {
    if (signal.aborted) reject(signal.reason)
    signal.addEventListener("abort", () => reject(signal.reason))
  })
}

function steerFetch(): void {
  const real = fetch
  async function steered(resource: any, options: any = {}): Promise<Response> {
    const url = URL.parse(String(resource?.url ?? resource))
    if (!url?.protocol.startsWith("http") || options?.unix || !applies()) return real(resource, options)
    const port = Number(url.port) || (url.protocol === "https:" ? 443 : 80)
    if (isLocal(url.hostname) && ownPorts.has(port)) return real(resource, options)
    const target = url.pathname + url.search
    const aim = { host: url.hostname.replace(/[[\]]/g, ""), port, target, frames: frames() }
    const sent = {
      method: String(options?.method ?? resource?.method ?? "GET").toUpperCase(),
      text: typeof options?.body === "string" ? options.body : "",
    }
    note("connect", { ...aim, ...sent })
    if (script.slow === "requests") await Bun.sleep(SLOW_REQUEST).then(() => note("sent", { ...aim, ...sent }))
    const request = new Request(resource instanceof Request ? resource : url.href, options ?? {})
    const fake = isLocal(url.hostname) ? LOCAL_PORT : PROXY_PORT
    busy.count++
    let response: Response
    try {
      if (!fake) return await real(request)
      const headers = {
        ...Object.fromEntries(request.headers),
        host: `${url.hostname}:${port}`,
        "x-hookproof": "fetch",
        "x-hookproof-scheme": url.protocol,
      }
      const body = request.body && (await request.arrayBuffer())
      const { method, signal, redirect } = request
      const reply = real(`http://127.0.0.1:${fake}${url.pathname}${url.search}`, {
        method,
        headers,
        body,
        signal,
        redirect,
      })
      response = await fromFake(reply)
    } finally {
      busy.count--
    }
    return response.status === STALL_STATUS ? untilAborted(request.signal) : response
  }
  globalThis.fetch = Object.assign(steered, { preconnect() {} })
}

let spawns = 0

function noteSpawn(words: unknown[], inShell: boolean): void {
  if (!applies()) return
  // A program writes to the terminal directly. The mark tells the harness whose output follows.
  for (const stream of [1, 2]) fs.writeSync(stream, `\0${spawns}\0`)
  note("spawn", { number: spawns++, argv: words.map(String), inShell, frames: frames() })
}

function watchPrograms(): void {
  for (const name of ["spawn", "spawnSync"])
    observe(Bun, name, ([first]) => noteSpawn(first?.cmd ?? first ?? [], false))
  observe(Bun, "$", ([pieces, ...values]) => {
    const text = (value: any) => (Array.isArray(value) ? value.join(" ") : String(value?.raw ?? value))
    if (pieces?.raw) noteSpawn([String.raw(pieces, ...values.map(text))], true)
  })
  if (!script.usesLibraries) return
  const children = require("node:child_process")
  for (const name of ["exec", "execSync"]) observe(children, name, ([command]) => noteSpawn([command], true))
  for (const name of ["spawn", "spawnSync", "execFile", "execFileSync"]) {
    observe(children, name, ([program, words]) =>
      noteSpawn([program, ...(Array.isArray(words) ? words : [])], false),
    )
  }
}

function captureTerminal(): void {
  const printed = (how: string, text: string) =>
    note(applies() ? "print" : "host-print", { how, text, frames: frames() })
  const shown = (value: unknown) =>
    typeof value === "string" || value instanceof Error ? String(value) : Bun.inspect(value)
  for (const name of ["log", "info", "warn", "error", "debug", "trace", "dir", "table", "group"] as const) {
    console[name] = (...values: unknown[]) => printed(`console.${name}`, values.map(shown).join(" ") + "\n")
  }
  if (!script.usesStreams) return // the first use of either stream loads all of node:stream
  for (const name of ["stdout", "stderr"] as const) {
    process[name].write = (chunk: string | Uint8Array, ...rest: any[]) => {
      printed(`process.${name}.write`, Buffer.from(chunk).toString())
      rest.find((each) => typeof each === "function")?.()
      return true
    }
  }
}

/** `isPlugins` tells the plugin's doings from those of the real host, whose process it shares. */
export function watchOutside(isPlugins = () => true): void {
  applies = isPlugins
  watchServers()
  steerFetch()
  if (script.usesLibraries) {
    require(script.sockets)(
      (host: string, port: number) => note("connect", { host, port, frames: frames() }),
      ownPorts,
    )
  }
  watchPrograms()
  watchFiles()
  captureTerminal()
}
