import multiprocessing, time
import grpc

channel = grpc.insecure_channel("127.0.0.1:8473", options=[("grpc.enable_http_proxy", 0)])

def score(batch):
    print(channel.unary_unary("/Model/Score").future(batch).result(), flush=True)

score(b"warm-up")
model_updates = channel.unary_unary("/Model/Watch").future(b"")
time.sleep(1)
worker = multiprocessing.Process(target=score, args=(b"batch",))
worker.start()
model_updates.add_done_callback(lambda update: worker.terminate())
worker.join()
