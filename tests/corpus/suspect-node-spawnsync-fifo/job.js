// spawnSync waits for a child that reads a FIFO, which only the blocked parent can write.
const { spawnSync } = require("child_process");
const fs = require("fs");

spawnSync("mkfifo", ["input"]);
const input = fs.openSync("input", "r+");
spawnSync("head", ["-n1", "input"]);
fs.writeSync(input, "first\n");
