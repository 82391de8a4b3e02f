import os
import pathlib
import threading

master, slave = os.openpty()
os.symlink(os.ttyname(slave), "console")
pathlib.Path(os.environ.get("FLAG", "ready")).touch()
threading.Timer(12, os.write, (master, b"ada\n")).start()
with open("console.log", "wb", 0) as log:
    while True:
        shown = os.read(master, 4096)
        log.write(shown)
        if b"Password" in shown:
            threading.Timer(1, os.write, (master, b"sesame\n")).start()
