// Loaded into a plugin's Node. Notes what it reads, starts, requires and connects to, and steers its sockets.
"use strict";
const fs = require("node:fs");
const Module = require("node:module");
const childProcess = require("node:child_process");
const net = require("node:net");
const nodePath = require("node:path");
const keepDeadlinesFair = require("./deadlines.cjs");
const steerSockets = require("./sockets.cjs");

const { HOOKPROOF_NOTES: NOTES, HOOKPROOF_WORLD: WORLD } = process.env;
const MOST_NOTES = 2000;
const written = new Set();

function stack() {
  const { prepareStackTrace, stackTraceLimit } = Error;
  Error.prepareStackTrace = (_, sites) => sites;
  Error.stackTraceLimit = 16;
  const sites = new Error().stack;
  Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  return sites
    .map((site) => [site.getFileName() || "", site.getLineNumber()])
    .map(([file, line]) => [file.startsWith("file://") ? decodeURIComponent(file.slice(7)) : file, line])
    .filter(([file]) => file && nodePath.dirname(file) !== __dirname);
}

const isInline = (file) => /\[(eval\d*|stdin)\]$/.test(file);
const isPlugin = ([file]) => isInline(file) || (file.startsWith(WORLD) && !file.includes("/node_modules/"));
const calledByPlugin = () => stack().slice(0, 1).some(isPlugin);

function note(kind, details) {
  const frames = stack().filter(isPlugin).slice(0, 4);
  const named = frames.map(([file, line]) => [isInline(file) ? "<string>" : file, line]);
  const line = JSON.stringify({ kind, frames: named, ...details });
  if (written.size >= MOST_NOTES || (written.has(line) && kind !== "connect")) return;
  written.add(line);
  try {
    fs.appendFileSync(nodePath.join(NOTES, "runtime.jsonl"), line + "\n");
  } catch {}
}

// Calls `before` ahead of owner[name]. A proxy keeps the function's own properties, which promisify needs.
function observe(owner, name, before) {
  owner[name] = new Proxy(owner[name], {
    apply(original, self, args) {
      before(args);
      return Reflect.apply(original, self, args);
    },
  });
}

function watchEvents() {
  const watched = new WeakSet();
  const notFields = new Set(["then", "toJSON", "length", "inspect"]);
  const isObject = (value) => value !== null && typeof value === "object" && !Array.isArray(value);

  function watch(value, path) {
    if (!isObject(value)) return value;
    for (const key of Object.keys(value)) value[key] = watch(value[key], [...path, key]);
    const read = (key, probe) => {
      if (typeof key !== "string" || notFields.has(key) || key in Object.prototype) return;
      if (calledByPlugin()) note("read", { path: [...path, key], found: key in value, probe });
    };
    const proxy = new Proxy(value, {
      get: (target, key) => (read(key, false), target[key]),
      has: (target, key) => (read(key, true), key in target),
    });
    watched.add(proxy);
    return proxy;
  }

  const parse = JSON.parse;
  const eventKeys = process.env.HOOKPROOF_EVENT_KEYS?.split(" ");
  JSON.parse = (...args) => {
    const value = parse(...args);
    const isEvent = isObject(value) && ("hook_event_name" in value || "output_style" in value); // or a status line's input
    const hasKeys = isObject(value) && eventKeys?.every((key) => key in value);
    return hasKeys || (isEvent && "transcript_path" in value) ? watch(value, []) : value;
  };
  if (globalThis.structuredClone) {
    observe(globalThis, "structuredClone", (args) => {
      if (watched.has(args[0])) args[0] = parse(JSON.stringify(args[0]));
    });
  }
}

// Node has no one place for a request's deadline, so every timer that could be one is noted.
function watchTimers() {
  const timer = (ms) => ms >= 100 && note("timer", { seconds: ms / 1000 });
  const fromLibraryOrPlugin = () => stack().slice(0, 1).some(([file]) => !file.startsWith("node:"));
  observe(globalThis, "setTimeout", (args) => fromLibraryOrPlugin() && timer(args[1]));
  observe(require("node:timers/promises"), "setTimeout", (args) => timer(args[0]));
  observe(AbortSignal, "timeout", (args) => timer(args[0]));
  observe(net.Socket.prototype, "setTimeout", (args) => timer(args[0]));
}

// A timer that runs out was waited for, unless other work took as long.
function watchSleeps() {
  observe(globalThis, "setTimeout", (args) => {
    const [callback, ms] = args;
    if (typeof callback !== "function" || !(ms >= 100) || !calledByPlugin()) return;
    const frames = stack().slice(0, 1);
    args[0] = function (...given) {
      if (this?.hasRef?.() !== false) note("sleep", { seconds: ms / 1000, frames });
      return callback.apply(this, given);
    };
  });
  observe(require("node:timers/promises"), "setTimeout", ([ms, , options]) => {
    if (ms >= 100 && !options && calledByPlugin()) note("sleep", { seconds: ms / 1000 });
  });
}

function watchPrograms() {
  const shell = (command) => ["/bin/sh", "-c", String(command).slice(0, 2000)];
  for (const name of ["exec", "execSync"]) {
    observe(childProcess, name, ([command]) => note("spawn", { argv: shell(command) }));
  }
  for (const name of ["spawn", "spawnSync", "execFile", "execFileSync"]) {
    observe(childProcess, name, ([program, ...rest]) => {
      const argv = [program, ...(Array.isArray(rest[0]) ? rest[0] : [])].map((word) => String(word).slice(0, 2000));
      note("spawn", { argv: rest.some((options) => options && options.shell) ? shell(argv.join(" ")) : argv });
    });
  }
}

function watchFiles() {
  const resolve = Module._resolveFilename;
  Module._resolveFilename = function (name, parent, ...rest) {
    try {
      return resolve.call(this, name, parent, ...rest);
    } catch (error) {
      if (parent && isPlugin([parent.filename || ""])) note("module", { name });
      throw error;
    }
  };
  const opened = ([path]) => {
    if (typeof path === "string" && calledByPlugin()) note("open", { path, found: fs.existsSync(path) });
  };
  observe(fs, "readFileSync", opened);
  observe(fs, "readFile", opened);
}

// Only the debugger sees errors that are then caught. It slows Node's start, so it is used on request.
function watchExceptions() {
  const session = new (require("node:inspector").Session)();
  const files = new Map();
  session.connect();
  session.on("Debugger.scriptParsed", ({ params }) => files.set(params.scriptId, params.url));
  session.on("Debugger.paused", ({ params: { data, callFrames } }) => {
    const { scriptId, lineNumber } = callFrames[0].location;
    const file = decodeURIComponent((files.get(scriptId) || "").replace("file://", ""));
    if (/^(Reference|Type|Syntax)Error$/.test(data?.className) && isPlugin([file])) {
      const message = data.description.split("\n")[0].replace(/^\w+: /, "").slice(0, 200);
      const frames = [[isInline(file) ? "<string>" : file, lineNumber + 1]];
      note("exception", { name: data.className, message, frames });
    }
  });
  session.post("Debugger.enable");
  session.post("Debugger.setPauseOnExceptions", { state: "all" });
}

if (NOTES && process.env.HOOKPROOF_COVERAGE) require("./lines.cjs");
if (NOTES && process.env.HOOKPROOF_LOOKUPS) require("./lookups.cjs");
if (process.env.HOOKPROOF_ELAPSED) require("./clock.cjs");
if (NOTES && process.env.HOOKPROOF_CATCHES && process.features.inspector) watchExceptions();
if (NOTES) {
  watchEvents();
  steerSockets((host, port) => note("connect", { host, port, deadline: null }));
  keepDeadlinesFair();
  process.on("uncaughtExceptionMonitor", (error) => {
    if (process.listenerCount("uncaughtException")) return;
    note("uncaught", { name: String(error?.name ?? ""), message: String(error?.message ?? "").slice(0, 200) });
  });
  watchTimers();
  watchSleeps();
  watchPrograms();
  watchFiles();
}
