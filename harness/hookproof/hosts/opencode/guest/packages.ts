// Stand-ins for the packages that the host installs beside plugins, where the author has not.
// They can describe a tool's arguments and nothing else, and say so when asked for more.
import { type Data, script } from "./record.ts"

const SAMPLES: Data = {
  string: "sample",
  number: 1,
  int: 1,
  boolean: true,
  array: [],
  object: {},
  record: {},
}

class NotInstalled extends Error {
  code = "ERR_MODULE_NOT_FOUND"
  specifier = "zod"
}

function schema(def: Data): any {
  const chain =
    (method: string) =>
    (...args: unknown[]) => {
      if (/parse/i.test(method)) throw new NotInstalled("Cannot find package 'zod'")
      return schema(["optional", "default", "nullish"].includes(method) ? { type: "optional", args } : def)
    }
  const known: Data = { _zod: { def }, then: undefined }
  return new Proxy(known, { get: (_, key: string) => (key in known ? known[key] : chain(key)) })
}

function builder(type: string): any {
  const build = (detail: any) => schema({ type, entries: detail, shape: detail })
  return new Proxy(build, { get: (_, key: string) => builder(key) })
}

const z = builder("")

export function provideMissingPackages(): void {
  const tool = Object.assign((definition: unknown) => definition, { schema: z })
  const makers = "string number boolean array object enum record union literal any unknown optional".split(
    " ",
  )
  const zod = { z, default: z, ...Object.fromEntries(makers.map((name) => [name, z[name]])) }
  const define = (plugin: unknown) => plugin
  const standIn = (name: string) => (name === "zod" ? zod : name.includes("/v2/") ? { define } : { tool })
  Bun.plugin({
    name: "packages that the host provides",
    setup(build) {
      for (const name of script.standIns)
        build.module(name, () => ({ exports: standIn(name), loader: "object" }))
    },
  })
}

/** Values for a tool's required arguments, from zod schemas or plain JSON Schema. */
export function sampleArguments(shape: Data | undefined): Data {
  const sample = (field: any): unknown => {
    const def = field?._zod?.def ?? field?._def ?? field ?? {}
    if (def.type === "object" && def.shape) return sampleArguments(def.shape)
    if (def.type === "enum" || def.enum) return Object.values(def.entries ?? def.enum)[0]
    return ["optional", "default"].includes(def.type) ? undefined : (SAMPLES[def.type] ?? "sample")
  }
  const entries = Object.entries(shape ?? {}).map(([name, field]) => [name, sample(field)])
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined))
}
