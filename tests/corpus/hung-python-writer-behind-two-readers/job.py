# A writer needs both readers to let go. One sleeps and would, but the other waits for the writer.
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


written, say_written = os.pipe()
start_reader(lambda: time.sleep(8))
start_reader(lambda: os.read(written, 1))
lock(fcntl.LOCK_EX)
os.write(say_written, b"!")
