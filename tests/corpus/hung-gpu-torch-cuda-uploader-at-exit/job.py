import queue, threading, gpu

results = queue.Queue()

def upload():
    while True:
        results.get()

threading.Thread(target=upload).start()
gpu.backward(gpu.TRAINING, 20)
results.put(gpu.item())
