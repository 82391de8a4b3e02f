import multiprocessing
import os
import pickle

if __name__ == "__main__":
    key = multiprocessing.current_process().authkey = os.urandom(32)
    with multiprocessing.get_context("spawn").Manager() as manager:
        go = manager.Event()
        with open("ticket", "wb") as file:
            file.write(key + pickle.dumps(go))
        go.wait()
