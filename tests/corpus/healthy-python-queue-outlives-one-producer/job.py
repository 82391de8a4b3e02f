import multiprocessing, time

def produce(items):
    for index in range(5):
        if index == 3:
            raise OSError("truncated file")
        items.put(index)

def catch_up(items):
    time.sleep(12)
    items.put(3)
    items.put(4)

def consume(items):
    for _ in range(5):
        print(items.get(), flush=True)

items = multiprocessing.Queue()
multiprocessing.Process(target=catch_up, args=(items,)).start()
multiprocessing.Process(target=produce, args=(items,)).start()
consume(items)
