import time
from multiprocessing.pool import ThreadPool


def fetch(page: int) -> None:
    time.sleep(0.5)
    print(page, flush=True)


with ThreadPool(2) as pool:
    pool.map(fetch, range(48), chunksize=1)
