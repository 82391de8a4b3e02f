import queue, threading, torch
from torch._inductor.async_compile import AsyncCompile

torch._inductor.config.compile_threads = 2
AsyncCompile.warm_pool()  # as torch.compile does where there is Triton
AsyncCompile.wakeup()
batches = queue.Queue()

def prefetch():
    AsyncCompile.process_pool().submit(int).result()
    batches.put(torch.randn(-1))

threading.Thread(target=prefetch).start()
batches.get()
