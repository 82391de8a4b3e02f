# The only task sleeps for 12 s.
import asyncio

asyncio.run(asyncio.sleep(12))
