import asyncio, portal

async def crawl():
    pages = []
    for page in range(55):
        await asyncio.sleep(1)
        pages.append(page)
    return pages

print(len(portal.call(crawl())))
