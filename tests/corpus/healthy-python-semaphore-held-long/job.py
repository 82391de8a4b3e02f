import concurrent.futures, threading, time
slots = threading.BoundedSemaphore(2)
def fetch(sample):
    slots.acquire()
    time.sleep(6)
    slots.release()
with concurrent.futures.ThreadPoolExecutor(3) as pool:
    concurrent.futures.wait([pool.submit(fetch, sample) for sample in range(4)])
