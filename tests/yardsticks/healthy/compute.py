"""compute.py SECONDS: a dask computation, some of whose tasks wait for longer than a patience."""
import sys
import time

import dask.array
from distributed import Client


def download(seconds):
    time.sleep(seconds)
    return seconds


if __name__ == "__main__":
    end = time.time() + float(sys.argv[1])
    with Client(n_workers=2, threads_per_worker=1, dashboard_address=None) as client:
        while time.time() < end:
            client.gather(client.map(download, [1, 2, 3, 15], pure=False))
            values = dask.array.random.random((4000, 4000), chunks=1000)
            print((values + values.T).mean().compute(), flush=True)
