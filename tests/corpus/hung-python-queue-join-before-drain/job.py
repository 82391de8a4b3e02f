# The parent joins a child that cannot exit until its large result is read from the queue.
import multiprocessing

if __name__ == "__main__":
    results = multiprocessing.Queue()
    child = multiprocessing.Process(target=lambda: results.put(bytes(1000000)))
    child.start()
    child.join()
    print(len(results.get()))
