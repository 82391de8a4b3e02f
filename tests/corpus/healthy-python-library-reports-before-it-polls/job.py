import threading, inbox

arrived = threading.Event()
inbox.when_there("input", arrived)
arrived.wait()
