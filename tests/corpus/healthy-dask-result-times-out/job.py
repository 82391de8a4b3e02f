import threading
from distributed import Client, TimeoutError

def parse(path):
    threading.Event().wait()

if __name__ == "__main__":
    with Client(n_workers=1, threads_per_worker=1, dashboard_address=None) as client:
        try:
            client.submit(parse, "part-3.csv").result(timeout=15)
        except TimeoutError:
            print("skipped")
