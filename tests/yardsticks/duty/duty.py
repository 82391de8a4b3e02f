"""See duty.c."""

import json
import sys
import time
from time import perf_counter as now


def first(end: float) -> None:
    while now() < end:
        json.loads("[1]")


def second(end: float) -> None:
    while now() < end:
        pass


def rest(seconds: float) -> None:
    time.sleep(seconds)


period, spent, told, a = float(sys.argv[1]), [0.0] * 3, 0.0, now()
while True:
    if a - told >= 0.1:
        print(*spent, flush=True)
        told = a
    first(a + period * 0.1)
    b = now()
    second(b + period * 0.15)
    c = now()
    rest(period * 0.75)
    d = now()
    spent, a = [spent[0] + b - a, spent[1] + c - b, spent[2] + d - c], d
