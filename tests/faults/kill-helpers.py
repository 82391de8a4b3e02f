"""kill-helpers.py ROUNDS COMMAND...: runs hangdog again and again, killing a helper at random."""

import contextlib
import os
import pathlib
import random
import signal
import subprocess
import sys
import time

ALL_ARRIVED = 42


def parent_of(pid: int) -> int:
    return int(pathlib.Path(f"/proc/{pid}/stat").read_bytes().rsplit(b")", 1)[1].split()[1])


def choose_helper(reaper: int, chance: random.Random) -> int:
    watcher = parent_of(reaper)
    children = pathlib.Path(f"/proc/{watcher}/task/{watcher}/children").read_text().split()
    workers = [int(child) for child in children if int(child) != reaper]
    return chance.choice([watcher, *workers])


def main() -> None:
    chance = random.Random(1)
    for number in range(int(sys.argv[1])):
        with subprocess.Popen(sys.argv[2:], stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE) as parent:
            assert parent.stdin and parent.stdout
            reaper = int(parent.stdout.readline())
            time.sleep(chance.uniform(0, 0.03))
            with contextlib.suppress(ProcessLookupError):
                os.kill(choose_helper(reaper, chance), signal.SIGKILL)
            parent.stdin.close()

            # A job that was left stopped never ends, and the test runs out of time.
            if parent.wait() != ALL_ARRIVED:
                sys.exit(f"round {number}: status {parent.returncode}")


if __name__ == "__main__":
    main()
