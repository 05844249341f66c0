// Time that skips ahead. When Bun has nothing left to wait for but timers, the next one fires at once.
// So a plugin's deadline costs no real time, and a promise that nothing can settle is known to hang.
import { AsyncLocalStorage } from "node:async_hooks"
import { ownTime, whenOver } from "./pace.ts"
import { describe, note, script } from "./record.ts"

export const NEVER = 130_000 // the longest that the real host was seen to wait for a hook
export const PAUSE = 12_000
const QUIET = 300
const NEVER_IDLE = 3000 // as with a watcher
export const MOST_TIMERS = 1000

interface Waiting {
  at: number
  fire: () => void
}

export const real = { setTimeout, setInterval, clearTimeout, now: ownTime, Date }
const waiting = new Map<unknown, Waiting>()
let skipped = 0
let neverIdle = false

export const busy = { count: 0 } // requests and event handlers that a pause waits for
export const secondsSkipped = () => skipped / 1000
export const now = () => real.now() + skipped

function schedule(callback: (...args: any[]) => void, delay: unknown, args: any[], repeats: boolean): any {
  const ms = Math.max(Number(delay) || 0, repeats ? 1 : 0)
  const inContext = AsyncLocalStorage.snapshot()
  const fire = () => {
    if (repeats) {
      waiting.set(timer, { at: now() + ms, fire })
      timer.refresh()
    } else cancel(timer)
    inContext(() => {
      try {
        callback(...args)
      } catch (error) {
        note("stray", { error: describe(error) }) // here it is still known which call set the timer
      }
    })
  }
  // It also runs in real time, for a plugin whose server or watcher never lets Bun go idle.
  const inRealTime = () => {
    const set = waiting.get(timer)
    whenOver(
      () => (set ? set.at - now() : 0),
      () => waiting.get(timer) === set && fire(),
    )
  }
  const timer = real.setTimeout(inRealTime, ms).unref()
  waiting.set(timer, { at: now() + ms, fire })
  return timer
}

function cancel(timer: any): void {
  const isMeant = (each: unknown) => Number(each) === timer
  const meant = (typeof timer === "number" && [...waiting.keys()].find(isMeant)) || timer
  waiting.delete(meant)
  real.clearTimeout(meant)
}

let setTimer: (callback: () => void, ms: unknown) => unknown
const after = (ms: unknown, callback: () => void) => setTimer(callback, ms)

function sleep(ms: unknown, value?: unknown, options?: { signal?: AbortSignal }): Promise<any> {
  return new Promise((resolve, reject) => {
    options?.signal?.addEventListener("abort", () => reject(options.signal?.reason))
    after(ms instanceof real.Date ? ms.getTime() - Date.now() : ms, () => resolve(value))
  })
}

export const skipTo = (time: number) => void (skipped += Math.max(0, time - now()))
export const cancelAll = () => [...waiting.keys()].forEach(cancel)

/** Fires the next timer, if one is due by `latest`. */
export function skipAhead(latest = Infinity): boolean {
  let next: Waiting | undefined
  for (const each of waiting.values()) if (!next || each.at < next.at) next = each
  if (!next || next.at > latest) return false
  skipTo(next.at)
  setImmediate(next.fire)
  return true
}

/** In the real host only the plugin's timers can be skipped to, which `applies` tells from the host's. */
export function installClock(applies = () => true): void {
  const timer =
    (usual: Function, repeats: boolean) =>
    (run: any, ms: unknown, ...args: any[]) =>
      applies() ? schedule(run, ms, args, repeats) : usual(run, ms, ...args)
  const timers = {
    setTimeout: Object.assign(timer(real.setTimeout, false), {
      [Symbol.for("nodejs.util.promisify.custom")]: sleep,
    }),
    setInterval: timer(real.setInterval, true),
    clearTimeout: cancel,
    clearInterval: cancel,
  }
  setTimer = timers.setTimeout
  Object.assign(globalThis, timers)
  if (script.usesLibraries) {
    Object.assign(require("node:timers"), timers)
    require("node:timers/promises").setTimeout = sleep
  }
  Object.assign(Bun, { sleep })
  AbortSignal.timeout = (ms) => {
    const controller = new AbortController()
    after(ms, () => controller.abort(new DOMException("The operation timed out.", "TimeoutError")))
    return controller.signal
  }
  performance.now = now
  const epoch = real.Date.now() - now()
  const wall = () => Math.round(epoch + now())
  globalThis.Date = new Proxy(real.Date, {
    construct: (date, args, kind) => Reflect.construct(date, args.length ? args : [wall()], kind),
    get: (date, key) => (key === "now" ? wall : Reflect.get(date, key)),
  })
  process.on("beforeExit", () => skipAhead())
}

export class Hung extends Error {}

/** The work's result. Rejects with Hung if nothing can settle it, or if it passes the limit in real time. */
export function patiently<Value>(work: Value | Promise<Value>): Promise<Value> {
  return new Promise((resolve, reject) => {
    const never = after(NEVER, () => reject(new Hung("never")))
    const end = real.now() + script.hookLimit * 1000
    const expire = () =>
      whenOver(
        () => end - real.now(),
        () => reject(new Hung("limit")),
      )
    const limit = real.setTimeout(expire, script.hookLimit * 1000).unref()
    const stop = () => [never, limit].forEach(cancel)
    Promise.resolve(work).then(resolve, reject).finally(stop)
  })
}

/** The seconds in which the user reads the answer, and work that nobody awaits can finish. */
export function pause(): Promise<void> {
  return new Promise((resolve) => {
    const start = real.now()
    const end = () => ([over, poll].forEach(cancel), resolve())
    const over = after(PAUSE, end)
    const look = () => {
      const wait = busy.count ? script.hookLimit * 1000 : quiet - 5
      if (real.now() - start < wait) return void poll.refresh()
      neverIdle = true
      end()
    }
    const quiet = neverIdle ? QUIET / 10 : QUIET
    const poll = real.setTimeout(look, quiet).unref()
  })
}

/** That much time passes, but only once Bun has nothing else to wait for, however slow the machine is. */
export function whenIdle(ms: number): Promise<void> {
  return new Promise((resolve) => {
    const fire = () => (cancel(timer), resolve())
    const timer = real.setTimeout(fire, NEVER_IDLE).unref()
    waiting.set(timer, { at: now() + ms, fire })
  })
}

/** Time passes. Timers fire on the way, and if there are very many, the rest of it passes at once. */
export async function elapse(seconds: number): Promise<void> {
  const end = now() + seconds * 1000
  for (let fired = 0; fired < MOST_TIMERS && skipAhead(end); fired++) {
    await new Promise(setImmediate)
    const start = real.now()
    while (busy.count && real.now() - start < QUIET) await new Promise((done) => real.setTimeout(done, 1))
  }
  skipTo(end)
}
