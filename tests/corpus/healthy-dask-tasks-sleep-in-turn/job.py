import time
from distributed import Client

def download(seconds):
    time.sleep(seconds)

if __name__ == "__main__":
    with Client(n_workers=1, threads_per_worker=1, dashboard_address=None, host="127.0.0.1") as client:
        client.gather(client.map(download, [1] * 10 + [6], pure=False))
