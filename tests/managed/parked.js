// Blocks in calls of many kinds, having written V8's own account of them to want.json.
const fs = require("fs");
const path = require("path");
const { fileURLToPath } = require("url");
const { Worker, isMainThread } = require("worker_threads");

Error.stackTraceLimit = 100;
Error.prepareStackTrace = (error, sites) =>
  sites
    .filter((site) => site.getFileName() && !site.isAsync())
    .map((site) => ({
      function: site.getFunctionName(),
      file: site.getFileName().replace(/^file:.*/, fileURLToPath),
      line: site.getLineNumber(),
    }));

function record(sites) {
  const name = isMainThread ? "want" : "want-worker";
  fs.writeFileSync(name, JSON.stringify(sites));
  fs.renameSync(name, `${name}.json`);
}

const word = new Int32Array(new SharedArrayBuffer(4));

function park() {
  record(new Error().stack), Atomics.wait(word, 0, 0);
}

class Stage {
  constructor() {
    this.größe𝒳();
  }

  größe𝒳() {
    const captured = [1];
    captured.forEach(function each() {
      captured.pop();

      park();
    });
  }
}

function* stages() {
  yield new Stage();
}

async function main() {
  await null;
  const library = require(path.resolve("node_modules/library"));
  const { call } = await import(path.resolve("my work/module.mjs"));
  library.call(() => call(() => stages().next()));
}

if (isMainThread) {
  new Worker(__filename).on("online", main);
} else {
  park();
}
