const waitOn = require("wait-on");

waitOn("bundle").then(() => console.log("ready"));
