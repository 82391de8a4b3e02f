import time

time.sleep(12)
