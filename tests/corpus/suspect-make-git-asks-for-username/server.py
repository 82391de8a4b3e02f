import http.server
import pathlib


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self) -> None:
        is_known = "Authorization" in self.headers
        body = b"ref: refs/heads/main\n" if is_known and self.path.endswith("HEAD") else b""
        self.send_response(200 if is_known else 401)
        self.send_header("WWW-Authenticate", 'Basic realm="code"')
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


listener = http.server.ThreadingHTTPServer(("127.0.0.1", 8471), Handler)
pathlib.Path("ready").touch()
listener.serve_forever()
