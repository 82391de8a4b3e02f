const { port1 } = new MessageChannel();

port1.on("message", console.log);
process.on("SIGUSR1", () => port1.close());
require("fs").writeFileSync("pid", `${process.pid}`);
