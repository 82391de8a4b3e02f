import asyncio
from distributed import Client

async def fetch(i):
    for attempt in range(15):
        await asyncio.sleep(1)
    return i

if __name__ == "__main__":
    with Client(n_workers=1, threads_per_worker=1, dashboard_address=None) as client:
        print(client.submit(fetch, 1).result())
