import queue, threading, gpu

batches = queue.Queue(2)

def prefetch():
    for size in [512] * 20 + [-1]:
        batches.put(bytes(size))

threading.Thread(target=prefetch, daemon=True).start()
for step in range(100):
    batch = batches.get()
    gpu.fori_loop(1, 5)
