import queue
import threading
import time

todo = queue.Queue()


def fetch_pages():
    while True:
        page = todo.get()
        time.sleep(0.5)
        todo.put(page)  # to try again
        todo.task_done()


for page in range(24):
    todo.put(page)
threading.Thread(target=fetch_pages, daemon=True).start()
todo.join()
