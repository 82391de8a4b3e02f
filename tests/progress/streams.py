"""streams.py listen|connect tcp|unix MODE: moves or awaits data by calls that are not I/O."""

import os
import select
import signal
import socket
import struct
import sys
import time
from collections.abc import Callable

PAUSE_S = 0.05


def send_slowly(peer: socket.socket) -> None:
    while True:
        time.sleep(PAUSE_S)
        peer.send(b"data")


def receive(peer: socket.socket) -> None:
    while peer.recv(100):
        pass


def poll_and_receive(peer: socket.socket, timeout_ms: int = -1) -> None:
    poller = select.poll()
    poller.register(peer, select.POLLIN)
    while True:
        if poller.poll(timeout_ms):
            peer.recv(100)


def splice(peer: socket.socket) -> None:
    reading, writing = os.pipe()
    with open(os.devnull, "wb") as null:
        while os.splice(peer.fileno(), writing, 100):  # type: ignore[attr-defined]
            os.splice(reading, null.fileno(), 100)  # type: ignore[attr-defined]


def time_out(peer: socket.socket) -> None:
    peer.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, struct.pack("ll", 0, 20000))
    while True:
        try:
            peer.recv(100)
        except BlockingIOError:
            pass


def be_interrupted(peer: socket.socket) -> None:
    signal.signal(signal.SIGALRM, lambda *_: None)
    signal.setitimer(signal.ITIMER_REAL, PAUSE_S, PAUSE_S)
    receive(peer)


def ignore(_peer: socket.socket) -> None:
    while True:
        time.sleep(PAUSE_S)


MODES: dict[str, Callable[[socket.socket], None]] = {
    "send": send_slowly,
    "recv": receive,
    "poll": poll_and_receive,
    "short-poll": lambda peer: poll_and_receive(peer, 20),
    "splice": splice,
    "time-out": time_out,
    "interrupted": be_interrupted,
    "ignore": ignore,
}


def listen(family: int) -> socket.socket:
    """Writes the address to the file `address`, and returns the first connection."""
    with socket.socket(family) as listener:
        listener.bind(("127.0.0.1", 0) if family == socket.AF_INET else "address.socket")
        listener.listen()
        with open("address", "w", encoding="ascii") as file:
            print(listener.getsockname()[1], file=file)
        return listener.accept()[0]


def connect(family: int) -> socket.socket:
    peer = socket.socket(family)
    with open("address", encoding="ascii") as file:
        peer.connect(("127.0.0.1", int(file.read())) if family == socket.AF_INET else "address.socket")
    return peer


def main(side: str, family: str, mode: str) -> None:
    peer = {"listen": listen, "connect": connect}[side](
        {"tcp": socket.AF_INET, "unix": socket.AF_UNIX}[family])
    print("ready", flush=True)
    MODES[mode](peer)


main(*sys.argv[1:])
