# The parent joins a stuck worker, which another child kills after 12 s.
import multiprocessing
import subprocess
import threading

worker = multiprocessing.get_context("fork").Process(target=threading.Event().wait)
worker.start()
with subprocess.Popen(["sh", "-c", f"sleep 12; kill {worker.pid}"]):
    worker.join()
