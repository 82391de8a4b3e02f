import multiprocessing

def produce(items):
    for index in range(5):
        if index == 3:
            raise OSError("truncated file")
        items.put(index)

def consume(items):
    for _ in range(5):
        print(items.get(), flush=True)

items = multiprocessing.Queue()
multiprocessing.Process(target=produce, args=(items,)).start()
consume(items)
