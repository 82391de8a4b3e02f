import queue, sys, threading
def call(path):
    if "002" in path:
        reads = queue.Queue()
        threading.Timer(12, reads.put, [path]).start()
        reads.get()
call(sys.argv[1])
