import os, threading
from rich.console import Console
from rich.live import Live

arrived = threading.Event()

def view():
    if os.path.exists("done"):
        arrived.set()
    return "waiting for results"

with Live(get_renderable=view, console=Console(force_terminal=True)):
    arrived.wait()
