"""search.py SECONDS: a search on Ray, whose tasks fetch and compute, and report to an actor."""
import os
import random
import sys
import time

os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
import ray


@ray.remote
def download(seconds):
    time.sleep(seconds)
    return [(x, 3 * x + random.gauss(0, 1)) for x in range(50_000)]


@ray.remote
def trial(points, slope):
    errors = [sum((slope * x - y) ** 2 for x, y in random.choices(points, k=len(points)))
              for _ in range(10)]
    return sum(errors) / len(errors), slope


@ray.remote
class Board:
    def __init__(self):
        self.results = []

    def add(self, result):
        self.results.append(result)

    def publish(self):
        time.sleep(12)  # an upload
        return min(self.results)


end = time.time() + float(sys.argv[1])
ray.init(num_cpus=2, include_dashboard=False, _node_ip_address="127.0.0.1",
         object_store_memory=100_000_000, _temp_dir="/dev/shm/ray")
board = Board.remote()
while time.time() < end:
    shards = [download.remote(seconds) for seconds in (1, 2, 15)]
    pending = [trial.remote(shard, random.uniform(2, 4)) for shard in shards for _ in range(4)]
    while pending:
        (finished,), pending = ray.wait(pending)
        ray.get(board.add.remote(finished))
    print(ray.get(board.publish.remote()), flush=True)
ray.shutdown()
