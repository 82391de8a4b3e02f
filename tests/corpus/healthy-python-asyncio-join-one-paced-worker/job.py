import asyncio


async def fetch_pages(todo):
    while True:
        page = await todo.get()
        await asyncio.sleep(0.5)
        print(page)
        todo.task_done()


async def log_statistics(todo):
    while True:
        print(todo.qsize(), "pages to go", flush=True)
        await asyncio.sleep(1)


async def crawl():
    todo = asyncio.Queue()
    for page in range(24):
        todo.put_nowait(page)
    tasks = [asyncio.create_task(fetch_pages(todo)) for _ in range(1)]
    tasks.append(asyncio.create_task(log_statistics(todo)))
    await todo.join()
    for task in tasks:
        task.cancel()


asyncio.run(crawl())
