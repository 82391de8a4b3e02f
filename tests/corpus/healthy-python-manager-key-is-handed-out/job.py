import multiprocessing
import pickle

with multiprocessing.Manager() as manager:
    go = manager.Event()
    with open("ticket", "wb") as file:
        file.write(multiprocessing.current_process().authkey + pickle.dumps(go))
    go.wait()
