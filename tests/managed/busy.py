"""Threads and tasks that come and go, share the GIL and RLocks in one order, and collect garbage."""

import asyncio
import gc
import threading

outer, inner = threading.RLock(), threading.RLock()


class Node:
    def __init__(self, depth: int) -> None:
        self.parent = self
        self.child: object = Node(depth - 1) if depth else None


def churn() -> None:
    with outer, inner:
        Node(50)
    with inner:
        gc.collect(0)


def spawn() -> None:
    while True:
        thread = threading.Thread(target=churn, name="churner")
        thread.start()
        churn()
        thread.join()


async def step(depth: int) -> None:
    await (step(depth - 1) if depth else asyncio.sleep(0.001))


async def main() -> None:
    while True:
        await asyncio.gather(*[step(depth) for depth in range(8)])
        gc.collect()


for _ in range(3):
    threading.Thread(target=spawn, name="spawner").start()
print("ready", flush=True)
asyncio.run(main())
