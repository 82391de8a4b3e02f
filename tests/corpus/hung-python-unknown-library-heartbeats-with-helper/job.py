import queue, tracker

tracker.start()
queue.Queue().get()
