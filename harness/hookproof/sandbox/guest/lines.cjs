// Notes which parts of a plugin's own files ran, from V8's block coverage.
"use strict";
const { appendFileSync } = require("node:fs");

const { HOOKPROOF_NOTES: NOTES, HOOKPROOF_WORLD: WORLD, HOOKPROOF_SOURCE: SOURCE } = process.env;
const { stringify } = JSON;
const EVERY = 250; // milliseconds, since a kill gives no warning
const main = process.argv[1] || "";
const isOwn = (file) => (file.startsWith(WORLD) || file.startsWith(SOURCE || WORLD)) && !file.includes("/node_modules/");

function note(record) {
  try {
    appendFileSync(`${NOTES}/v8.lines`, stringify(record) + "\n");
  } catch {}
}

function pathOf(url) {
  return url.startsWith(`file://`) ? decodeURIComponent(url.slice(7).replace(/[?#].*/, "")) : url;
}

// A server may be killed as soon as it has answered.
function beforeEachAnswer(take) {
  const before = (owner, name, isOutput) => {
    const write = owner[name];
    owner[name] = function (...args) {
      if (isOutput(this, args)) take();
      return write.apply(this, args);
    };
  };
  before(require("node:net").Socket.prototype, "_writeGeneric", (socket) => socket.fd === 1);
  before(require("node:fs"), "writeSync", (_, [fd]) => fd === 1);
}

function measure() {
  const session = new (require("node:inspector").Session)();
  session.connect();
  session.post("Profiler.enable");
  session.post("Profiler.startPreciseCoverage", { callCount: true, detailed: true });

  // Each take has what ran since the last one.
  const take = () =>
    session.post("Profiler.takePreciseCoverage", (error, taken) => {
      for (const { url, functions } of error ? [] : taken.result) {
        if (url.includes("/node_modules/") || !isOwn(pathOf(url))) continue;
        const ranges = functions.flatMap((each) => each.ranges).map((at) => [at.startOffset, at.endOffset, at.count]);
        // Where Node strips types, it blanks them and adds a comment at the end.
        const isStripped = process.features.typescript === "strip" && /\.[cm]?ts$/.test(url) && !hasLoader;
        note({ file: pathOf(url), ranges, added: isStripped ? `\n\n//# sourceURL=${url}`.length + 1 : 0 });
      }
    });

  setInterval(take, EVERY).unref();
  // After the plugin's own listeners, which may end the process themselves.
  const { emit } = process;
  process.emit = function (event, ...args) {
    try {
      return emit.call(this, event, ...args);
    } finally {
      if (event === "exit") take();
    }
  };
  if (SOURCE) beforeEachAnswer(take);
  const { reallyExit } = process;
  process.reallyExit = (...args) => (take(), reallyExit.apply(process, args));
}

// A loader may fail before Node takes up the script.
const hasLoader = process.execArgv.some((word) => /^(-r|--(require|import|(experimental-)?loader))\b/.test(word));
if (isOwn(main) && !hasLoader) note({ file: main, ranges: [], added: 0 });
if (process.features.inspector && !/\/np[mx](-cli\.js)?$/.test(main)) measure();
