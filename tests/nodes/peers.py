"""peers.py NAME reads|sleeps|strays: two tasks, the second of which does that while the first reads."""

import os
import pathlib
import socket
import sys
import time

name, second = sys.argv[1:]
meeting = pathlib.Path(f"{name}.port")
try:
    os.mkdir(f"{name}.first")
except FileExistsError:
    while not meeting.exists():
        time.sleep(0.1)
    host, port = meeting.read_text().split()
    peer = socket.create_connection((host, int(port)))
    print("the second is ready", flush=True)
    if second == "sleeps":
        time.sleep(1000)
    if second == "strays":
        peer, kept = socket.create_connection(("node1", 7777)), peer
else:
    with socket.create_server(("", 0)) as listener:
        draft = pathlib.Path(f"{name}.draft")
        draft.write_text(f"{socket.gethostname()} {listener.getsockname()[1]}")
        draft.rename(meeting)
        peer, _ = listener.accept()
    print("the first is ready", flush=True)
peer.recv(1)
