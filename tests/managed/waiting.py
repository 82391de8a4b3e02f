"""Parks named threads and asyncio tasks on one another, and writes what it knows to want.json."""

from __future__ import annotations

import asyncio
import json
import os
import threading
import time
from typing import Any, AsyncIterator, Callable


class Worker(threading.Thread):
    def __init__(self, name: str, work: Callable[[], object], daemon: bool = False) -> None:
        super().__init__(name=name, target=work, daemon=daemon)
        self.start()


def hold() -> None:
    with ledger, locks["hidden"]:
        held.set()
        threading.Event().wait()


def enter(lock: Any) -> None:
    with lock:
        pass


async def rows() -> AsyncIterator[object]:
    yield await asyncio.Queue().get()


async def consume() -> None:
    async for _ in rows():
        pass


async def follow(task: asyncio.Task[None]) -> None:
    await task


async def supervise(task: asyncio.Task[None]) -> None:
    await asyncio.wait([task])


def awaits(coroutine: Any) -> list[list[object]]:
    """Its frames, innermost first, as far as Python itself can follow them."""
    if not hasattr(coroutine, "cr_frame"):
        return []
    frame = coroutine.cr_frame
    return [*awaits(coroutine.cr_await), [frame.f_code.co_filename, frame.f_lineno]]


def write_want() -> None:
    want = {
        "threads": {t.native_id: [t.name, t.daemon] for t in threading.enumerate()},
        "tasks": {f"task {t.get_name()}": awaits(t.get_coro()) for t in asyncio.all_tasks()},
    }
    with open("want.tmp", "w") as out:
        json.dump(want, out)
    os.rename("want.tmp", "want.json")


async def main() -> None:
    ended = asyncio.create_task(asyncio.sleep(0), name="ended")
    await ended
    consumer = asyncio.create_task(consume(), name="consumer")
    follower = asyncio.create_task(follow(consumer), name="follower")
    supervisor = asyncio.create_task(supervise(follower), name="supervisor")
    sleeper = asyncio.create_task(asyncio.sleep(5000), name="sleeper")
    asyncio.get_running_loop().call_later(6000, print).cancel()
    asyncio.get_running_loop().call_soon(write_want)
    await asyncio.gather(supervisor, sleeper)


ledger, locks, held = threading.RLock(), {"hidden": threading.RLock()}, threading.Event()
plain = threading.Lock()
plain.acquire()
owner = Worker("owner é", hold, daemon=True)
held.wait()
vars(Worker("with", lambda: enter(ledger)))  # this gives it a dict of its own
Worker("acquire", lambda: locks["hidden"].acquire())
Worker("timed", lambda: ledger.acquire(timeout=5000))
Worker("plain", lambda: enter(plain))
Worker("join", owner.join)
Worker("sleep", lambda: time.sleep(5000))
asyncio.run(main())
