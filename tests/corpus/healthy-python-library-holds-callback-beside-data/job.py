import threading, pacer

done = threading.Event()
steps = iter(range(110))

def step():
    if next(steps, None) is None:
        done.set()

pacer.Pacer([[{"a": [j]} for j in range(100)] for i in range(100)], step).start()
done.wait()
