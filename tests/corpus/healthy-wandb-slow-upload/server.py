"""Just enough of wandb's server to start and finish a run. It is slow to take the last upload."""
import http.server, json, pathlib, time

RUN = {"id": "1", "name": "run", "displayName": "run", "stopped": False, "project": {"id": "1", "name": "p", "entity": {"id": "1", "name": "e"}}}
DATA = {"viewer": {"id": "1", "entity": "e", "username": "e", "flags": "{}", "teams": {"edges": []}}, "serverInfo": {"features": []},
        "upsertBucket": {"bucket": RUN, "inserted": True}, "project": {"run": RUN},
        "createRunFiles": {"runID": "1", "uploadHeaders": [], "files": []}}

class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    def do_POST(self):
        request = self.rfile.read(int(self.headers["Content-Length"]))
        if b'"complete":true' in request:
            time.sleep(15)
        answer = json.dumps({"data": DATA}).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)

server = http.server.ThreadingHTTPServer(("127.0.0.1", 8474), Handler)
pathlib.Path("ready").touch()
server.serve_forever()
