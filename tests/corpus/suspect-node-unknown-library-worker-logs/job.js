const pulse = require("pulse");

function awaitResult() {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
}

pulse();
awaitResult();
