"""A folder served over HTTP on loopback, as grid storage does it: in ranges, and only to the holder of a token."""

import re
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

TOKEN = "s3cr3t"


@contextmanager
def serving(folder):
    """Yield a function from a file's name to its URL."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            name, _, query = self.path.partition("?")
            if TOKEN not in query or not (path := folder / name[1:]).is_file():
                return self.send_error(404)
            whole = path.read_bytes()
            wanted = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))
            body = whole[int(wanted[1]) : int(wanted[2]) + 1] if wanted else whole
            self.send_response(206 if wanted else 200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            return self.command == "GET" and self.wfile.write(body)

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield lambda name: f"http://127.0.0.1:{server.server_port}/{name}?authz=a:{TOKEN}.b/{TOKEN}*{TOKEN}.c"
        finally:
            server.shutdown()
