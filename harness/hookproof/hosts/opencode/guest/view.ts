// Views of a plugin's objects, through which both hosts call it.
import { type Call, note } from "./record.ts"

/** Does the work as `call`. Each host has its own way to wait for it. */
export type Runner = (call: Call, work: () => any) => any

/** `object`, with `change` applied to each value that is read. The plugin's own object is left as it is. */
export function viewOf(object: any, change: (value: any, key: string) => unknown): any {
  if (!object || typeof object !== "object") return object
  return new Proxy(
    {},
    {
      get: (_, key) => (typeof key === "string" ? change(object[key], key) : object[key]),
      has: (_, key) => key in object,
      ownKeys: () => Object.keys(object),
      getOwnPropertyDescriptor: (_, key) =>
        Object.hasOwn(object, key) ? { enumerable: true, configurable: true } : undefined,
    },
  )
}

/** A view in which `object[name]`, if it is a function, is reached through `around`. */
export function intercept(
  object: any,
  name: string,
  around: (own: Function, ...args: any[]) => unknown,
): any {
  return viewOf(object, (value, key) =>
    key === name && typeof value === "function"
      ? (...args: unknown[]) => around(value.bind(object), ...args)
      : value,
  )
}

/** The call has used something that a user's host would have otherwise, which may explain an error. */
export const noteMadeUp = (what: string) => note("made-up", { what })
