"""A pool of workers that sleep, beside a main thread that waits, or two threads that deadlock."""
import sys
import threading
import time

first, second, both = threading.Lock(), threading.Lock(), threading.Barrier(2)


def cross(mine: threading.Lock, other: threading.Lock) -> None:
    with mine:
        both.wait()
        other.acquire()


def rest() -> None:
    time.sleep(1000)


def work(sample: str) -> None:
    while True:
        sum(range(200000))
        time.sleep(0.2)


if sys.argv[1] == "deadlock":
    threading.Thread(target=cross, args=(first, second)).start()
    cross(second, first)
for number in range(6):
    threading.Thread(target=rest, name=f"pool-{number}", daemon=True).start()
work("NA12878")
