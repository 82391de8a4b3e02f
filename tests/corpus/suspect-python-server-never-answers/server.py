import http.server
import pathlib
import time


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self) -> None:
        time.sleep(10**6)


listener = http.server.ThreadingHTTPServer(("127.0.0.1", 8471), Handler)
pathlib.Path("ready").touch()
listener.serve_forever()
