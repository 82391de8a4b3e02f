import asyncio
import os
import threading

journal = threading.RLock()


async def supervise():
    asyncio.get_running_loop().call_later(10, os._exit, 0)
    while True:
        await asyncio.sleep(0.5)


def post():
    with journal:
        print("posted")


threading.Thread(target=asyncio.run, args=[supervise()], daemon=True).start()
with journal:
    poster = threading.Thread(target=post)
    poster.start()
    poster.join()
