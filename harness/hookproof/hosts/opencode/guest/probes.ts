// Line coverage. Each statement of the plugin gets a probe as Bun loads it, on the statement's own line.
const fs: typeof import("node:fs") = require("node:fs")

type Edit = [line: number, column: number, text: string]

const { HOOKPROOF_PROBES: PROBES, HOOKPROOF_NOTES: NOTES } = process.env
const { readFileSync, writeSync } = fs
const editsOf: Record<string, Edit[]> = PROBES ? JSON.parse(fs.readFileSync(PROBES, "utf8")) : {}
const probed = new Set<string>()

function withProbes(source: string, edits: Edit[]): string {
  const lines = source.split("\n")
  for (const [line, column, text] of edits.toReversed()) {
    lines[line - 1] = lines[line - 1].slice(0, column) + text + lines[line - 1].slice(column)
  }
  return lines.join("\n")
}

/** Where a column of the loaded text lies in the file. */
export function columnInFile(file: string, line: number, column: number): number {
  for (const [at, start, text] of probed.has(file) ? editsOf[file] : []) {
    if (at === line && start < column) column = Math.max(column - text.length, start + 1)
  }
  return column
}

export function addProbes(install: string): void {
  const files = Object.keys(editsOf)
  if (!files.length) return
  const notes = fs.openSync(`${NOTES}/numbered.lines`, "a")
  const seen = files.map((): boolean[] => [])
  // Written at once, since a hook that never yields is killed.
  const probe = (number: number, line: number) => {
    if (seen[number][line]) return
    seen[number][line] = true
    writeSync(notes, `${line} ${install}/${files[number]}\n`)
  }
  Object.defineProperty(globalThis, "__hookproof", { value: probe })
  Bun.plugin({
    name: "line coverage",
    setup(build) {
      for (const [number, file] of files.entries()) {
        const path = `${install}/${file}`
        const loader = file.endsWith("tsx") ? "tsx" : file.endsWith("ts") ? "ts" : "jsx"
        for (const edit of editsOf[file]) edit[2] = edit[2].replace("FILE", String(number))
        const filter = new RegExp(`^${path.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}$`)
        build.onLoad({ filter }, () => {
          const source = readFileSync(path, "utf8")
          try {
            const contents = withProbes(source, editsOf[file])
            new Bun.Transpiler({ loader }).scanImports(contents)
            probed.add(file)
            probe(number, 0)
            return { contents, loader }
          } catch {
            return { contents: source, loader } // no error may be the probes' doing
          }
        })
      }
    },
  })
}
