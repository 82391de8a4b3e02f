import multiprocessing
import signal
import threading


def trial():
    signal.alarm(12)
    threading.Event().wait()


child = multiprocessing.get_context("fork").Process(target=trial)
child.start()
child.join()
