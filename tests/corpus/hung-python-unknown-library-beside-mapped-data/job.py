import mmap, queue, threading, spinner

with open("table", "rb") as file:
    table = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
spinner.start()
queue.Queue().get()
