import os
import pathlib

master, slave = os.openpty()
os.symlink(os.ttyname(slave), "console")
pathlib.Path(os.environ.get("FLAG", "ready")).touch()
with open("console.log", "wb", 0) as log:
    while True:
        log.write(os.read(master, 4096))
