// What the host validates, and where a value departs from it.
import type { Data } from "./record.ts"

/** A `typeof`, or else texts with `|` between them; a list; fields, with `?` if optional; or a choice. */
type Shape = string | [Shape] | { [field: string]: Shape } | ((value: any) => Shape)

const TYPES = ["string", "number", "boolean", "function"]
const all = (shape: Shape, names: string) => Object.fromEntries(names.split(" ").map((name) => [name, shape]))
const byType =
  (choices: Record<string, Data>): Shape =>
  (value) => ({ type: Object.keys(choices).join("|"), ...choices[value?.type] })

const OPTION = { label: "string", value: "string", "hint?": "string" }
const PROMPT: Shape = (prompt) => ({
  ...all("string", "key message"),
  ...(prompt?.when && { when: { key: "string", op: "eq|neq", value: "string" } }),
  ...(prompt?.type === "select" ? { options: [OPTION] } : prompt?.placeholder && { placeholder: "string" }),
})
export const METHODS: Shape = [
  (method) => ({ type: "oauth|api", label: "string", ...(method?.prompts && { prompts: [PROMPT] }) }),
]
// The host passes on any object. With another `method`, `opencode auth login` ends without a login.
export const AUTHORIZATION: Shape = { method: "auto|code", callback: "function" }

const MEDIA = all("boolean", "text audio image video pdf")
export const MODEL: Shape = {
  api: all("string", "url npm"),
  ...all("string", "name family? release_date"),
  capabilities: {
    ...all("boolean", "temperature reasoning attachment toolcall"),
    ...all(MEDIA, "input output"),
    interleaved: (value) => (typeof value === "object" ? { field: "string" } : "boolean"),
  },
  cost: { ...all("number", "input output"), cache: all("number", "read write") },
  limit: all("number", "context input? output"),
  status: "alpha|beta|deprecated|active",
  ...all({}, "options headers"),
}

const DESCRIBED = { "description?": "string", "hidden?": "boolean" }
export const REFERENCE = byType({
  local: { path: "string", ...DESCRIBED },
  git: { repository: "string", "branch?": "string", ...DESCRIBED },
})
export const SKILL_SOURCE = byType({
  directory: { path: "string" },
  url: { url: "string" },
  embedded: { skill: all("string", "name description? location content") },
})

/** The first departure, in words. */
export function misfit(value: any, shape: Shape, path: string): string | undefined {
  if (typeof shape === "function") return misfit(value, shape(value), path)
  const unless = (fits: boolean, wanted: string) =>
    fits ? undefined : `\`${path}\` ${value === undefined ? "is missing" : `must be ${wanted}`}`
  const first = (found: (string | undefined)[]) => found.find(Boolean)
  if (typeof shape === "string") {
    if (TYPES.includes(shape)) return unless(typeof value === shape, `a ${shape}`)
    return unless(shape.split("|").includes(value), shape.replace(/\w+/g, '"$&"').replaceAll("|", " or "))
  }
  if (Array.isArray(shape)) {
    if (!Array.isArray(value)) return unless(false, "a list")
    return first(value.map((item, index) => misfit(item, shape[0], `${path}[${index}]`)))
  }
  if (!value || typeof value !== "object" || Array.isArray(value)) return unless(false, "an object")
  const ofField = ([field, inner]: [string, Shape]) => {
    const key = field.replace("?", "")
    return key === field || value[key] !== undefined ? misfit(value[key], inner, `${path}.${key}`) : undefined
  }
  return first(Object.entries(shape).map(ofField))
}

export function validated(value: any, shape: Shape, path = "value"): any {
  const why = misfit(value, shape, path)
  if (why) throw Object.assign(new Error(why), { name: "SchemaError" })
  return value
}
