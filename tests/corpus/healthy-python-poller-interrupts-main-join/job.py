import signal
import threading
import time

accounts, journal, both_hold_one = threading.RLock(), threading.RLock(), threading.Barrier(2)


def watch():
    start = time.time()
    while time.time() - start < 10:
        time.sleep(1)
    signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)


def audit():
    with journal:
        both_hold_one.wait()
        with accounts:
            print("audited")


threading.Thread(target=watch, daemon=True).start()
threading.Thread(target=audit, daemon=True).start()
try:
    with accounts:
        both_hold_one.wait()
        with journal:
            print("posted")
except KeyboardInterrupt:
    print("gave up")
