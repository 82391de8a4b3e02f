# A worker is killed, as by the OOM killer. The pool replaces it, but its task is lost.
import multiprocessing
import os
import signal


def work(item):
    if item == 2:
        os.kill(os.getpid(), signal.SIGKILL)
    return item


if __name__ == "__main__":
    with multiprocessing.Pool(3) as pool:
        print(pool.map(work, range(4), chunksize=1))
