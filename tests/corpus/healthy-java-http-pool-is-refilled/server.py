import http.server
import pathlib


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self) -> None:
        self.send_response(200)
        self.send_header("Content-Length", "1000")
        self.end_headers()
        self.wfile.write(bytes(1000))


listener = http.server.ThreadingHTTPServer(("127.0.0.1", 8471), Handler)
pathlib.Path("ready").touch()
listener.serve_forever()
