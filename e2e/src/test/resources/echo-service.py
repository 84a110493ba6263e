"""A notebook's stand-in: it echoes requests and WebSocket frames, and streams without end."""
import base64
import hashlib
import json
import os
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Echo(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def reply(self, status, *headers):
        self.send_response(status)
        for name, value in headers:
            self.send_header(name, value)
        self.end_headers()

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.reply(200, ("Content-Length", len(body)))
        self.wfile.write(body)

    def do_GET(self):
        if self.path.startswith("/socket"):
            # Jupyter accepts only once its kernel is up, which is longer than an unused connection is kept.
            time.sleep(2 if self.path.endswith("slowly") else 0)
            self.socket()
        elif self.path in ("/stream", "/cut"):
            self.reply(200, ("Transfer-Encoding", "chunked"))
            self.close_connection = True
            self.wfile.write(b"5\r\ndata\n\r\n")
            while self.path == "/stream":
                time.sleep(0.05)
                self.wfile.write(b"5\r\ndata\n\r\n")
        else:
            body = json.dumps({"path": self.path, "headers": dict(self.headers)}).encode()
            self.reply(404 if self.path == "/absent" else 200, ("Content-Length", len(body)))
            self.wfile.write(body)

    def socket(self):
        key = self.headers["Sec-WebSocket-Key"] + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
        accept = base64.b64encode(hashlib.sha1(key.encode()).digest()).decode()
        chosen = self.headers["Sec-WebSocket-Protocol"].split(",")[-1].strip()
        self.reply(101, ("Upgrade", "websocket"), ("Connection", "Upgrade"), ("Sec-WebSocket-Accept", accept),
                   ("Sec-WebSocket-Protocol", chosen))
        self.close_connection = True
        while start := self.rfile.read(2):
            size = start[1] & 127
            extended = self.rfile.read({126: 2, 127: 8}.get(size, 0))
            mask = self.rfile.read(4)
            data = self.rfile.read(int.from_bytes(extended, "big") if extended else size)
            self.wfile.write(bytes([start[0], size]) + extended + bytes(b ^ mask[i % 4] for i, b in enumerate(data)))
        with open(os.environ["ENDED"], "a") as ended:
            ended.write("socket\n")


ThreadingHTTPServer((os.environ["SORTIE_HOST"], int(os.environ["SORTIE_PORT"])), Echo).serve_forever()
