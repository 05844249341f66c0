// Reads pairs of a URL and a revision, and prints what the official TypeScript client made of each server.
import { readFileSync } from "node:fs"
import { Client, ProtocolError, StreamableHTTPClientTransport } from "@modelcontextprotocol/client"

const options = { timeout: 20_000 }

async function visit(client, url, isStateless) {
  let logs = 0
  client.setNotificationHandler("notifications/message", () => void logs++)
  await client.connect(new StreamableHTTPClientTransport(new URL(url)), options)
  if (!isStateless) await client.ping(options)
  await client.listResources(undefined, options)
  await client.listPrompts(undefined, options)
  const { tools } = await client.listTools(undefined, options)
  if (!client.getServerCapabilities().tools) return { tools: 0 }
  const error = await client.callTool({ name: "hookproof_no_such_tool" }, options).catch((error) => error)
  if (!(error instanceof ProtocolError)) throw error
  for (const { name } of tools) await client.callTool({ name }, options)
  return { tools: tools.length, logs }
}

async function verdict([url, version]) {
  const isStateless = version === "2026-07-28"
  const versionNegotiation = { mode: isStateless ? "auto" : "legacy" }
  const client = new Client({ name: "comparison", version: "1" }, { versionNegotiation })
  try {
    return await visit(client, url, isStateless)
  } catch (error) {
    return { error: String(error).slice(0, 300) }
  } finally {
    await client.close()
  }
}

console.debug = console.warn = () => {}
const waiting = JSON.parse(readFileSync(0, "utf8")).entries()
const verdicts = []
await Promise.all(
  Array.from({ length: 16 }, async () => {
    for (const [index, server] of waiting) verdicts[index] = await verdict(server)
  }),
)
console.log(JSON.stringify(verdicts))
