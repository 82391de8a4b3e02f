const discover = require("discover-sync");

discover(5454);
console.log("found a peer");
