import threading

threading.Event().wait(100_000_000)
