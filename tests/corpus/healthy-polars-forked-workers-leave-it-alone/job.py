import multiprocessing, time
import polars as pl

def summarise(part):
    time.sleep(12)
    print(part)

pl.DataFrame({"part": [n % 2 for n in range(5000)]}).write_parquet("events.parquet")
print(pl.scan_parquet("events.parquet").select(pl.len()).collect().item(), flush=True)
workers = [multiprocessing.get_context("fork").Process(target=summarise, args=(n,)) for n in range(2)]
for worker in workers:
    worker.start()
for worker in workers:
    worker.join()
