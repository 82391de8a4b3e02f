// The event loop waits for one 12 s timer.
setTimeout(() => console.log("done"), 12000);
