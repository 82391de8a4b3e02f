import pathlib
import time

import zmq

while not pathlib.Path("ready").exists():
    time.sleep(0.2)
time.sleep(12)
outbox = zmq.Context().socket(zmq.PUSH)
outbox.connect("tcp://127.0.0.1:8471")
outbox.send(b"data")
time.sleep(5)
