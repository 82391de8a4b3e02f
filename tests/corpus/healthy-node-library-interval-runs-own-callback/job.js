const playback = require("playback");

const events = Array.from({ length: 110 }, (_, id) => ({ id }));
playback(events, 500, (event) => console.log("replayed", event.id)).then(() => console.log("done"));
