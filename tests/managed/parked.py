"""Parks threads in many kinds of call, and writes the interpreter's own tracebacks to want.json."""

from __future__ import annotations

import json
import os
import sys
import threading
import time
import traceback
from types import FrameType
from typing import Iterator

gate = threading.Lock()
gate.acquire()
arrived = threading.Semaphore(0)


def park(*_: object) -> int:
    arrived.release()
    return gate.acquire()


def through_c() -> None:
    sorted([1], key=lambda item: list(map(park, [item])))


def generator() -> Iterator[int]:
    yield park()


async def coroutine() -> None:
    try:
        raise ValueError
    except ValueError:
        park(
            1,
            2,
        )


class Made:
    def __init__(self, wait: bool) -> None:
        if wait:
            park()


def in_specialised_constructor() -> None:
    for count in range(200, -1, -1):
        Made(count == 0)


def recurse(depth: int) -> int:
    return recurse(depth - 1) if depth else park()


def from_source(name: str, file: str) -> None:
    """It has a long line, a long gap and a jump back, each of which the line table spells apart."""
    long_line = "x = " + " + ".join(["len('a')"] * 200)
    gap = "\n" * 700
    source = f"def {name}():\n {long_line}\n park({gap}  x)\n{name}()"
    exec(compile(source, file, "exec"), {"park": park})


def describe(frame: FrameType) -> list[list[object]]:
    return [
        [getattr(f.f_code, "co_qualname", f.f_code.co_name), f.f_code.co_filename, line]
        for f, line in traceback.walk_stack(frame)
    ]


def is_parked(frame: FrameType) -> bool:
    return frame.f_code is park.__code__ and frame.f_lineno == park.__code__.co_firstlineno + 2


def write_tracebacks() -> None:
    for _ in range(len(threads) + 1):
        arrived.acquire()
    parked = {thread.ident or 0: thread.native_id for thread in [*threads, threading.main_thread()]}
    while not all(is_parked(sys._current_frames()[ident]) for ident in parked):
        time.sleep(0.01)
    frames = sys._current_frames()
    with open("want.tmp", "w") as out:
        json.dump({tid: describe(frames[ident]) for ident, tid in parked.items()}, out)
    os.rename("want.tmp", "want.json")


threads = [
    threading.Thread(target=work)
    for work in (
        through_c,
        lambda: list(generator()),
        lambda: coroutine().send(None),
        in_specialised_constructor,
        lambda: recurse(12),
        lambda: from_source("café", "/nowhere/задача.py"),
        lambda: from_source("exit", "/nowhere/\U0001f415 dog.py"),
    )
]
for thread in [*threads, threading.Thread(target=write_tracebacks)]:
    thread.start()
park()
