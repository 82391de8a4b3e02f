import multiprocessing
import pickle

multiprocessing.current_process().authkey = b"shared"
with open("approved.pickle", "rb") as file:
    pickle.load(file).set()
