// The event loop has no timer, and waits for a child that sleeps and has no pipe to it.
require("child_process")
  .spawn("sleep", ["12"], { stdio: "ignore" })
  .on("exit", (status) => process.exit(status));
