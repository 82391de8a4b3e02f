"""Loops that keep making one call, which returns each time a line is read from standard input."""

import ctypes
import itertools
import os
import threading
import time

cuda = ctypes.CDLL("libcudart.so.13")
libc = ctypes.CDLL(None)
beats = 0


def beat() -> None:
    global beats
    while True:
        beats += 1
        time.sleep(0.05)


def wait() -> None:
    cuda.cudaLaunchHostFunc(libc.getchar, None)
    os.write(1, b"waiting\n")
    cuda.cudaStreamSynchronize()


def count_in_iterator() -> None:
    for _ in itertools.repeat(None, 2):
        wait()


def count_in_local() -> None:
    error = 16.0
    while error > 1:
        wait()
        error /= 2
        error /= 2


threading.Thread(target=beat, daemon=True).start()
count_in_iterator()
count_in_local()
step = 1000
while step < 1004:
    wait()
    step += 1
    step += 1
