const child = require("child_process").spawn("sort", { stdio: ["pipe", "pipe", "ignore"] });

child.stdout.on("data", (lines) => console.log(`${lines}`));
child.stdin.write("b\na\n");
