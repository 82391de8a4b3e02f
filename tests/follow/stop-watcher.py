"""stop-watcher.py COMMAND...: stops the watcher while it holds the job, which prints its pid."""

import os
import pathlib
import signal
import subprocess
import sys
import time

LIMIT = 1.5  # seconds, on a loaded machine


def read_stat(pid: int) -> list[bytes]:
    return pathlib.Path(f"/proc/{pid}/stat").read_bytes().rsplit(b")", 1)[1].split()


def is_in(pid: int, state: bytes) -> bool:
    return read_stat(pid)[0] == state


def catch(watcher: int, job: int) -> None:
    while True:
        os.kill(watcher, signal.SIGSTOP)
        time.sleep(0.001)
        if is_in(watcher, b"T") and is_in(job, b"t"):
            return
        os.kill(watcher, signal.SIGCONT)
        time.sleep(0.0002)


def main() -> None:
    with subprocess.Popen(sys.argv[1:], stdout=subprocess.PIPE) as parent:
        assert parent.stdout
        job = int(parent.stdout.readline())
        try:
            catch(int(read_stat(int(read_stat(job)[1]))[1]), job)
            deadline = time.monotonic() + LIMIT
            while is_in(job, b"t"):
                if time.monotonic() > deadline:
                    sys.exit("the stopped watcher holds the job")
                time.sleep(0.01)
        finally:
            os.kill(job, signal.SIGKILL)


if __name__ == "__main__":
    main()
