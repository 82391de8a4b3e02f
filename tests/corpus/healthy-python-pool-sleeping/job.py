# One worker of a pool sleeps for 12 s; the others and the parent wait without timeout.
import multiprocessing
import time


def work(item):
    if item == 2:
        time.sleep(12)
    return item


if __name__ == "__main__":
    with multiprocessing.Pool(3) as pool:
        print(pool.map(work, range(4), chunksize=1))
