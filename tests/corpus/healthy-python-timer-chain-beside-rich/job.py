import os, threading
from rich.live import Live

arrived = threading.Event()

def check():
    if os.path.exists("done"):
        arrived.set()
    else:
        threading.Timer(0.1, check).start()

with Live("working"):
    check()
    arrived.wait()
