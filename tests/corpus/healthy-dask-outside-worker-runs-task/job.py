import pathlib, re, time
from distributed import Client

if __name__ == "__main__":
    with Client(n_workers=1, threads_per_worker=1, dashboard_address=None) as client:
        pathlib.Path("where").write_text(re.search(r"tcp://[0-9.:]+", repr(client))[0])
        client.wait_for_workers(2)
        client.submit(time.sleep, 15, resources={"GPU": 1}).result()
