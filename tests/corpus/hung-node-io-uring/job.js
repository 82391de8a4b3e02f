// The work is done, but a worker still listens on its port and keeps the loop alive.
const { Worker, isMainThread, parentPort } = require("worker_threads");

if (isMainThread) {
  const worker = new Worker(__filename);
  worker.on("message", console.log);
  worker.postMessage(6);
} else {
  parentPort.on("message", (n) => parentPort.postMessage(n * 7));
}
