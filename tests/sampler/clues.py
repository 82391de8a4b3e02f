"""Each thread waits in its own way, and has a name that says how."""
import fcntl
import getpass
import os
import select
import socket
import sys
import termios
import threading
from collections.abc import Callable


def start(name: str, wait: Callable[[], object]) -> None:
    threading.Thread(target=wait, name=name).start()


def open_terminal(cleared: int = 0) -> int:
    terminal = os.openpty()[1]
    settings = termios.tcgetattr(terminal)
    settings[3] &= ~cleared
    termios.tcsetattr(terminal, termios.TCSANOW, settings)
    return terminal


def epoll(descriptor: int, events: int) -> None:
    poller = select.epoll()
    poller.register(descriptor, events)
    poller.poll()


def connect() -> socket.socket:
    return socket.create_connection(("127.0.0.1", int(sys.argv[1])))


os.setsid()
os.dup2(open_terminal(), 0)
fcntl.ioctl(0, termios.TIOCSCTTY, 0)
ours = socket.create_server(("127.0.0.1", 0))
failed = threading.Thread(target=lambda: 1 / 0, name="producer")
failed.start()

start("getpass", getpass.getpass)
start("read", lambda: os.read(open_terminal(), 1))
start("editor", lambda: select.select([open_terminal(termios.ECHO | termios.ICANON)], [], []))
start("hidden", lambda: epoll(open_terminal(termios.ECHO), select.EPOLLIN))
start("hangup", lambda: epoll(open_terminal(), select.EPOLLHUP))
start("master", lambda: os.read(os.openpty()[0], 1))
start("relay", lambda: select.select([open_terminal(), connect()], [], []))
start("client", lambda: connect().recv(1))
start("inside", lambda: socket.create_connection(ours.getsockname()).recv(1))
print("ready", flush=True)
