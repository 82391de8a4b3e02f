import http.server
import pathlib


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self) -> None:
        self.send_response(503)
        self.send_header("Content-Length", "0")
        self.end_headers()


listener = http.server.ThreadingHTTPServer(("127.0.0.1", 8471), Handler)
pathlib.Path("ready").touch()
listener.serve_forever()
