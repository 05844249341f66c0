// Notes the paths that a plugin's JavaScript looks for and does not find.
"use strict";
const fs = require("node:fs");
const nodePath = require("node:path");

const NOTES = nodePath.join(process.env.HOOKPROOF_NOTES, "sought.lines");
const MOST_PATHS = 500;
const { existsSync, appendFileSync } = fs;
const seen = new Set([NOTES]);

function look(path, ending) {
  if (typeof path !== "string" || seen.size > MOST_PATHS) return;
  try {
    const whole = nodePath.resolve(path);
    if (seen.has(whole)) return;
    seen.add(whole);
    if (!existsSync(whole)) appendFileSync(NOTES, `${whole}${ending}\n`);
  } catch {}
}

for (const owner of [fs, fs.promises]) {
  for (const verb of ["exists", "readFile", "stat", "lstat", "access", "readdir"]) {
    for (const name of [verb, `${verb}Sync`].filter((name) => owner[name])) {
      owner[name] = new Proxy(owner[name], {
        apply(original, self, args) {
          look(args[0], verb === "readdir" ? "/" : "");
          return Reflect.apply(original, self, args);
        },
      });
    }
  }
}
if (globalThis.Bun) {
  const { file } = Bun;
  Bun.file = (...args) => (look(args[0], ""), file(...args));
}
require("node:module").syncBuiltinESMExports();
