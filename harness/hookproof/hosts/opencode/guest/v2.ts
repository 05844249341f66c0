// The host's v2 loader, and the lists that a v2 plugin transforms.
import { type Plugin, Stalled, awaited } from "./dispatch.ts"
import { type Data, recorded } from "./record.ts"
import { watchedSetup } from "./setup.ts"
import { REFERENCE, SKILL_SOURCE, validated } from "./shapes.ts"

type Transform = { domain: string; change: (draft: Data) => unknown; owner: string }

export const v2Plugins: { origin: Plugin["origin"]; main: Data; options: unknown }[] = []
let transforms: Transform[] = []

const request = () => ({ headers: {}, body: {} })

/** A list whose `update` makes the entry if it is not there. */
function table(key: string, entries: Data[], empty: (id: string) => Data) {
  const held = new Map(entries.map((entry) => [entry[key], entry]))
  return {
    list: () => [...held.values()],
    get: (id: string) => held.get(id),
    update(id: string, change: (entry: Data) => void) {
      if (!held.has(validated(id, "string", key))) held.set(id, { [key]: id, ...empty(id) })
      change(held.get(id)!)
    },
    remove: (id: string) => void held.delete(id),
  }
}

function catalog(): Data {
  const providers = table("id", [], (id) => ({
    provider: { id, name: id, api: { type: "native", settings: {} }, request: request() },
    models: new Map(),
  }))
  const emptyModel = (providerID: string, id: string) => ({
    ...{ id, providerID, name: id, api: { id, type: "native", settings: {} }, request: request() },
    ...{ capabilities: { tools: false, input: [], output: [] }, variants: [], time: { released: 0 } },
    ...{ cost: [], status: "active", enabled: true, limit: { context: 0, output: 0 } },
  })
  let chosen: Data | undefined
  return {
    provider: {
      ...providers,
      update: (id: string, change: Function) => providers.update(id, ({ provider }) => change(provider)),
    },
    model: {
      get: (provider: string, id: string) => providers.get(provider)?.models.get(id),
      update: (provider: string, id: string, change: Function) =>
        providers.update(provider, ({ models }) => {
          if (!models.has(validated(id, "string", "id"))) models.set(id, emptyModel(provider, id))
          change(models.get(id))
        }),
      remove: (provider: string, id: string) => void providers.get(provider)?.models.delete(id),
      default: {
        get: () => chosen,
        set: (providerID: string, modelID: string) => void (chosen = { providerID, modelID }),
      },
    },
  }
}

function integration(): Data {
  const integrations = table("id", [], (name) => ({ name }))
  const methods = new Map<string, Data[]>()
  const others = (id: string, method: Data) =>
    (methods.get(id) ?? []).filter((each) => each.type !== method.type || each.id !== method.id)
  return {
    ...integrations,
    method: {
      list: (id: string) => methods.get(id) ?? [],
      update({ integrationID: id, method }: Data) {
        integrations.update(id, () => {})
        methods.set(id, [...others(id, validated(method, {}, "method")), method])
      },
      remove: (id: string, method: Data) => void methods.set(id, others(id, method)),
    },
  }
}

const DRAFTS: Record<string, (recorded: any) => Data> = {
  agent: (agents) => ({
    ...table("id", agents, () => ({ request: request(), mode: "all", hidden: false, permissions: [] })),
    default() {},
  }),
  catalog,
  command: (commands) => table("name", commands, () => ({ template: "" })),
  integration,
  reference(entries) {
    const held = new Map<string, Data>(entries)
    return {
      add: (name: string, source: Data) => void held.set(name, validated(source, REFERENCE, "source")),
      remove: (name: string) => void held.delete(name),
      list: () => [...held],
    }
  },
  skill: (sources) => ({
    source: (source: Data) => void sources.push(validated(source, SKILL_SOURCE, "source")),
    list: () => sources,
  }),
}

/** A list is made anew, by all of its transforms in turn. */
async function reload(domain: string): Promise<void> {
  const draft = DRAFTS[domain](recorded("setup")[0][domain])
  for (const { change } of transforms.filter((each) => each.domain === domain)) await change(draft)
}

const remove = async (owner: string) => void (transforms = transforms.filter((each) => each.owner !== owner))

async function add(plugin: Data, options: unknown = {}): Promise<void> {
  const transformable = (domain: string) => ({
    async transform(change: Transform["change"]) {
      const added = { domain, change, owner: plugin.id }
      transforms.push(added)
      return { dispose: async () => void (transforms = transforms.filter((each) => each !== added)) }
    },
    reload: () => reload(domain),
  })
  const hook = async () => ({ async dispose() {} })
  const context: Data = Object.fromEntries(
    Object.keys(DRAFTS).map((domain) => [domain, transformable(domain)]),
  )
  context.integration.connection = { async active() {}, async resolve() {} }
  await remove(plugin.id)
  try {
    await plugin.setup({ options, ...context, aisdk: { sdk: hook, language: hook }, plugin: { add, remove } })
  } catch (error) {
    throw (await remove(plugin.id), error)
  }
}

/** One after another, so a `setup` that never settles keeps the later ones from starting. */
export async function setUpAll(): Promise<void> {
  for (const { origin, main, options } of v2Plugins) {
    try {
      await add(watchedSetup(origin, main, awaited), options ?? {})
    } catch (error) {
      if (error instanceof Stalled) return
    }
  }
}
