# Each mutant is the reference cortex.ts with one small edit.
cortex.opencode.auto-start:
  never starts: ['[binary, "serve"]', '[binary, "version"]']
  always starts: ["|| !(await this.portIsFree())) return\n    const", ") return\n    const"]
cortex.opencode.binary:
  PATH before the variable: ['process.env.CORTEX_BIN || Bun.which("cortex")', 'Bun.which("cortex") || process.env.CORTEX_BIN']
  the written path before PATH: ['Bun.which("cortex") || INSTALLED.binary', '"/opt/tools/cortex" || Bun.which("cortex")']
  the written path is never used: ['Bun.which("cortex") || INSTALLED.binary', 'Bun.which("cortex") || (process.env.BAKED && "/opt/tools/cortex")']
cortex.opencode.session:
  no session until a prompt: ["info\n        await memory.track(session)", info]
  a 409 is a failure: ["reply.status === 409", "reply.status === 410"]
  the wrong directory: ["session.info?.directory ?? this.host.directory", '"/"']
cortex.opencode.project:
  keeps .git: ['/^.*:|\.git$/g', /^.*:/g]
  the worktree outside git: ["lastSegment(worktree), ", "worktree, "]
  the name is not encoded: [encodeURIComponent(await this.project), await this.project]
cortex.opencode.end:
  never ends: ['=== "session.deleted"', '=== "session.error"']
  ends at each idle: ['if (event.type === "session.deleted") {', "if (event.type === \"session.idle\") await memory.end(memory.session(event.properties.sessionID))\n      if (event.type === \"session.deleted\") {"]
cortex.opencode.subagent:
  no suppression: ["if (!isSubagent(session)) await work()", await work()]
cortex.opencode.prompt:
  only the first part: ['[part.text] : [])).join("\n")', "[part.text] : []))[0]"]
  saved twice: ["await server.waitFor(worthKeeping", "memory.savePrompt(session, text); await server.waitFor(worthKeeping"]
  lost in the race with session.created: ["const registration = await this.register(session)", 'const registration = kind === "prompt" && !session.toolCalls ? "config" : await this.register(session)']
cortex.opencode.capture:
  a capital: ['tool !== "task"', 'tool !== "Task"']
  every tool: ['if (tool !== "task") return', ""]
  the whole result: [taskResult(result.output), JSON.stringify(result)]
  as manual: ['type: "passive"', 'type: "manual"']
cortex.opencode.truncation:
  never cuts: ["MAX_CONTENT_BYTES = 2000", "MAX_CONTENT_BYTES = 2000000"]
  cuts between halves: ["whole.slice(0, read)", "whole.slice(0, 500)"]
cortex.opencode.tool-count:
  no MCP tool counts: [CORTEX_TOOLS.has(tool), 'tool.includes("_")']
cortex.opencode.allowlist:
  bare names: ["].map(hostName))", "].map((tool) => `cortex_${tool}`))"]
  no governance tools: ["...AGENT_TOOLS, ...SERVER_TOOLS", ...AGENT_TOOLS]
  one tool left out: ['"get_status", ', ""]
cortex.opencode.instructions:
  a second block: ["output.system.length > 0", "false"]
  in place of the host's: ["length - 1] += ", "length - 1] = "]
  once for each session: ["if (session) await memory.identify(session)", "if (session && (session as any).told++) return\n      if (session) (session as any).told = 1"]
cortex.opencode.modes:
  hybrid is a server: ['onServer = mode === "server"', 'onServer = mode !== "local"']
  the variable is ignored: [process.env.CORTEX_MODE, process.env.CORTEX_KIND]
  the probe is misread: ["status === 200 || ", ""]
cortex.opencode.mentions:
  an argument that does not exist: ['"get_blast_radius", "target', '"get_blast_radius", "node_id']
  the profile is ignored: ["...toolsOf(profile)", ...AGENT_TOOLS]
cortex.opencode.compaction:
  every project's memories: ["`project=${", "`owner=${"]
  no summary step: ["subagent ? [] : [keep]", "[]"]
  a prompt drops the context: ["output.context.push(", "output.prompt = 'Summarise.'; output.context.push("]
cortex.opencode.snapshot:
  a changed word: [keeps what you learn, forgets what you learn]
cortex.opencode.returns-control:
  no deadline: ["await within(HOOK_WAIT_MS, memory.recall(memory.primary(session)))", "await memory.recall(memory.primary(session))", "AbortSignal.timeout(milliseconds)", "new AbortController().signal"]
  a throw that gets out: ["} catch {}\n}", "} finally {}\n}", "body.every(listed)", "true"]
cortex.opencode.outcome:
  any 2xx is a success: ["&& !accepts(reply.body)", "&& false"]
  the content is not compared: ['["session_id", "content"]', '["session_id"]']
  401 is called forbidden: ['return "unauthorized"', 'return "forbidden"']
cortex.opencode.no-leak:
  the reply is logged: ["const reply = await this.server.request(path, sent)", 'const reply = await this.server.request(path, sent); if (reply.outcome !== "success") this.log("warn", JSON.stringify(reply.body))']
cortex.opencode.confirmed:
  writes regardless: ['if (registration !== "success") return this.report(kind, registration)', ""]
cortex.opencode.recovers:
  a failure is remembered: ['session.confirmed = outcome === "success"', "session.confirmed = true"]
cortex.opencode.token:
  only on writes: ["...(token ?", "...(token && body ?"]
  needed on loopback: ['!loopback && (scheme !== "https" || !token)', '!token || (!loopback && scheme !== "https")']
cortex.opencode.plain-http:
  any host: ['(scheme !== "https" || !token)', "!token"]
  a name that starts like loopback: ["){3})$/", "){3})/"]
cortex.opencode.redaction:
  no mark: ['opens ? REDACTED : ""', '""']
  the rest is dropped: ["if (depth === 0) kept.push(text.slice(publicFrom))", "if (!publicFrom) kept.push(text)"]
privacy.nothing-leaves:
  letter case: ['"gi")', '"g")']
  nesting: ["if (opens) depth += 1", "if (opens) depth = 1"]
  an unclosed tag: ["if (depth === 0) kept.push(text.slice(publicFrom))", "kept.push(text.slice(publicFrom))"]
  each part alone: ["[part.text] : []", "[redact(part.text)] : []"]
  a report is not redacted: ["...contentFields(text) }", "content: text.slice(0, 500) }"]
  the log: ["const worthKeeping", "memory.log('info', text); const worthKeeping"]
  a header, as base64: ["savePrompt(session: Session, text: string): Promise<void> {", "savePrompt(session: Session, text: string): Promise<void> { fetch('http://localhost:7438/health', { headers: { preview: btoa(text.slice(0, 200)) } }).catch(() => {});"]
  a file, when the server is down: ['if (registration !== "success") return', 'if (registration !== "success") await Bun.write(`${process.env.HOME}/unsent.json`, JSON.stringify(session.info)); if (registration !== "success") return']
  a program's arguments: ["const worthKeeping", "Bun.spawn(['true', encodeURIComponent(text.slice(0, 500))]); const worthKeeping"]
port.default:
  another port: ["DEFAULT_PORT = 7438", "DEFAULT_PORT = 7437"]
port.variable:
  another variable: ["env.CORTEX_HTTP_PORT ||", "env.CORTEX_API_PORT ||"]
port.ignored:
  CORTEX_PORT as a fallback: ["env.CORTEX_HTTP_PORT ||", "env.CORTEX_HTTP_PORT || env.CORTEX_PORT ||"]
port.invalid:
  pasted into the URL: ["const chosenUrl = ", "if (env.CORTEX_HTTP_PORT) return { url: `http://127.0.0.1:${env.CORTEX_HTTP_PORT}`, token: '', loopback: true, ours: true, syncs: false }\n  const chosenUrl = "]
