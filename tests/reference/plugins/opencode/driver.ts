// Loads the plugin named by argv, then calls one hook for each line of stdin and answers on one line.

const [path, setting] = process.argv.slice(2)
const { sessions, ...place } = JSON.parse(setting)
const logs: string[] = []
const client = {
  app: { log: async ({ body }) => logs.push(body.message) },
  session: { get: async ({ path }) => ({ data: sessions[path.id] }) },
}
const [plugin] = Object.values(await import(path))
const hooks = await plugin({ ...place, client })

for await (const line of console) {
  if (!line) continue
  const { hook, input, output, awaited } = JSON.parse(line)
  const call = hook && hooks[hook](input, output)
  if (awaited) await call
  console.log(JSON.stringify({ output, logs }))
}
