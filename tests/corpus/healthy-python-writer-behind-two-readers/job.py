# A writer needs both readers to let go, and they do, after 6 and 12 s.
import fcntl
import os
import time


def lock(mode):
    file = open("table.lock", "a")
    fcntl.flock(file, mode)
    return file


def start_reader(work):
    ready, say_ready = os.pipe()
    if os.fork() == 0:
        with lock(fcntl.LOCK_SH):
            os.write(say_ready, b"!")
            work()
        os._exit(0)
    os.read(ready, 1)


start_reader(lambda: time.sleep(6))
start_reader(lambda: time.sleep(12))
lock(fcntl.LOCK_EX)
