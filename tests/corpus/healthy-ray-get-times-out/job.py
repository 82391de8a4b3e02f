import os
os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
import ray
ray.init(num_cpus=2, include_dashboard=False, _node_ip_address="127.0.0.1", object_store_memory=100_000_000, _temp_dir="/dev/shm/r")

@ray.remote
class Trainer:
    def step(self, server, me):
        return ray.get(server.push.remote(me))
    def version(self):
        return 1

@ray.remote
class Server:
    def push(self, trainer):
        return ray.get(trainer.version.remote())

trainer, server = Trainer.remote(), Server.remote()
try:
    print(ray.get(trainer.step.remote(server, trainer), timeout=25))
except ray.exceptions.GetTimeoutError:
    print("skipped")
