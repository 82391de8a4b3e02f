const test = require("node:test");

function startCache() {
  const entries = new Map();
  let rounds = 0;
  setInterval(function evict() { if (++rounds == 4) clearInterval(this); }, 3000);
  return entries;
}

test("a new cache is empty", () => { if (startCache().size) throw new Error("not empty"); });
