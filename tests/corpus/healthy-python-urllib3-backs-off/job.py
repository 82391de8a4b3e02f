import concurrent.futures, urllib3

client = urllib3.PoolManager(retries=urllib3.Retry(10, backoff_factor=0.9))
with concurrent.futures.ThreadPoolExecutor() as pool:
    print(pool.submit(client.request, "GET", "http://127.0.0.1:8400/job.py").result().status)
