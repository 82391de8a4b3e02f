import os
import pathlib
import threading

master, slave = os.openpty()
os.symlink(os.ttyname(slave), "console")
pathlib.Path(os.environ.get("FLAG", "ready")).touch()
threading.Timer(12, os.write, (master, b"y\n")).start()
with open("console.log", "wb", 0) as log:
    while True:
        log.write(os.read(master, 4096))
