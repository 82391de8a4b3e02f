import http.server

http.server.SimpleHTTPRequestHandler.log_message = lambda *_: None
server = http.server.HTTPServer(("127.0.0.1", 8400), http.server.SimpleHTTPRequestHandler)
server.timeout = 30
server.handle_request()
