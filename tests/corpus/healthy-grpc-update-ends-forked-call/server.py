import concurrent.futures, pathlib, time
import grpc
server = grpc.server(concurrent.futures.ThreadPoolExecutor(2))
methods = {"Score": grpc.unary_unary_rpc_method_handler(lambda request, context: request),
           "Watch": grpc.unary_unary_rpc_method_handler(lambda request, context: time.sleep(16))}
server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler("Model", methods)])
server.add_insecure_port("127.0.0.1:8473")
server.start()
pathlib.Path("ready").touch()
server.wait_for_termination()
