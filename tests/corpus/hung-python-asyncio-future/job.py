# The only task awaits a future that nothing will set.
import asyncio


async def main():
    await asyncio.get_running_loop().create_future()


asyncio.run(main())
