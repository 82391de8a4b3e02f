import asyncio


async def heartbeat(name):
    while True:
        print(name, "is up", flush=True)
        await asyncio.sleep(1)


async def main():
    beats = [asyncio.create_task(heartbeat(name)) for name in ("disk", "network")]
    await asyncio.get_running_loop().create_future()
    for beat in beats:
        beat.cancel()


asyncio.run(main())
