const { port1 } = new MessageChannel();
const word = new Int32Array(new SharedArrayBuffer(4));

port1.on("message", console.log);
Atomics.waitAsync(word, 0, 0, 12000).value.then(() => port1.close());
