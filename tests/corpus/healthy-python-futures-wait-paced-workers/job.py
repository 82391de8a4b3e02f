import concurrent.futures
import time


def fetch(page: int) -> None:
    time.sleep(0.5)
    print(page, flush=True)


with concurrent.futures.ThreadPoolExecutor(2) as pool:
    concurrent.futures.wait([pool.submit(fetch, page) for page in range(48)])
