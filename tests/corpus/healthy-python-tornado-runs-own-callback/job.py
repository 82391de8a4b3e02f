import threading
from tornado import ioloop

settled = threading.Event()
temperature = 90.0

def step():
    global temperature
    temperature -= 0.5
    if temperature <= 35:
        settled.set()

loop = ioloop.IOLoop(make_current=False)
loop.add_callback(ioloop.PeriodicCallback(step, 500).start)
threading.Thread(target=loop.start, daemon=True).start()
settled.wait()
