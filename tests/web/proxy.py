"""A reverse proxy on 127.0.0.1, such as a notebook's hub has."""

import http.client
import ssl
import subprocess
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@contextmanager
def proxy(port, prefix="", strips=True, keeps_host=True, certificates=None, log=None):
    """Gives its own port. With a folder for `certificates`, it speaks https.

    Each request's path and headers are added to the list `log`.
    """

    class Forward(BaseHTTPRequestHandler):
        def forward(self):
            if log is not None:
                log.append((self.path, self.headers))
            if not self.path.startswith(prefix):
                return self.send_error(404)
            path = (self.path.removeprefix(prefix) or "/") if strips else self.path
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            if not keeps_host:
                del self.headers["host"]
            try:
                behind = http.client.HTTPConnection("127.0.0.1", port)
                behind.request(self.command, path, body, dict(self.headers))
                answer = behind.getresponse()
            except OSError:
                return self.send_error(502)
            self.send_response_only(answer.status)
            for header in answer.getheaders():
                self.send_header(*header)
            with suppress(OSError):
                self.end_headers()
                self.wfile.write(answer.read())
            behind.close()

        do_GET = do_POST = forward

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Forward) as front:
        if certificates:
            front.socket = _self_signed(certificates).wrap_socket(
                front.socket, server_side=True, do_handshake_on_connect=False
            )
        threading.Thread(target=front.serve_forever, daemon=True).start()
        try:
            yield front.server_port
        finally:
            front.shutdown()


def _self_signed(folder):
    make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=127.0.0.1 -keyout key -out cert"
    subprocess.run(make.split(), cwd=folder, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "cert", folder / "key")
    return context
