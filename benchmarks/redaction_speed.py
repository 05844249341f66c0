"""Time the OpenCode plugin's prompt hook on 10 MB beside 1 MB, for ordinary and for hostile text.

Linear time gives a ratio near 10, and quadratic time one near 100. Needs Bun on PATH.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import cortex_ref

MOST_TIMES_SLOWER = 25
PLUGIN = Path(cortex_ref.__file__).parent / "plugins" / "opencode" / "cortex.ts"
# A start, and a piece that is repeated to fill the size.
TEXTS = {
    "prose with spans": ("", "The key is <private>é hunter2</private>, and the totals round down.\n"),
    "spans alone": ("", "<private></private>"),
    "openers alone": ("", "<private>"),
    "closers alone": ("", "</private>"),
    "tags without >": ("", "<private "),
    "angle brackets": ("", "<"),
    "near misses": ("", "</privat"),
    "spaces in a tag": ("<", " "),
    "breaks in a name": ("<p", "\n"),
    "open quotes": ("", '<private a="'),
    "attributes": ("<private", ' a="b"'),
}
SCRIPT = """
const { plugin, texts } = await Bun.stdin.json()
const { Cortex } = await import(plugin)
const logs = []
const client = { app: { log: ({ body }) => logs.push(body.message) } }
const hooks = await Cortex({ directory: "/", worktree: "/", client })
await hooks.event({ event: { type: "session.created", properties: { info: { id: "s" } } } })

async function best(start, piece, size) {
  const text = Buffer.from(start + piece.repeat(size / piece.length) + "end").toString()
  const times = []
  for (let round = 0; round < 5; round++) {
    Bun.gc(true)
    const began = performance.now()
    await hooks["chat.message"]({ sessionID: "s" }, { parts: [{ type: "text", text }] })
    times.push(performance.now() - began)
    if (logs.pop() !== "[cortex] prompt delivery config") throw new Error("the hook did not finish its work")
  }
  return Math.min(...times)
}

const results = {}
for (const [name, text] of Object.entries(texts)) {
  results[name] = [await best(...text, 1e6), await best(...text, 1e7)]
}
console.log(JSON.stringify(results))
"""


def main() -> int:
    bun = shutil.which("bun")
    if not bun:
        print("BLOCKED: bun is not on PATH")
        return 127
    # With a refused port the hook redacts and cuts the text, and then sends nothing.
    done = subprocess.run(
        [bun, "--no-env-file", "--eval", SCRIPT],
        input=json.dumps({"plugin": str(PLUGIN), "texts": TEXTS}),
        env={"CORTEX_HTTP_PORT": "0"},
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    times = json.loads(done.stdout)
    for name, (small, large) in times.items():
        print(f"{name:18}  1 MB {small:6.1f} ms   10 MB {large:6.1f} ms   {large / small:4.1f}x")
    worst = max(large / small for small, large in times.values())
    met = worst <= MOST_TIMES_SLOWER
    print(f"worst ratio {worst:.1f}x; target at most {MOST_TIMES_SLOWER}x: {'met' if met else 'MISSED'}")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
