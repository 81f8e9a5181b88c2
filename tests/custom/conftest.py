import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


@pytest.fixture
def check(project):
    """Write `{path: object}` as JSON, and give `(rule, field)` of each finding."""

    def run(objects, *options):
        project.write({name: json.dumps(value, indent=1) for name, value in objects.items()})
        findings = project.findings("--select", "schema,api", *options)
        return [(finding["rule"], finding["field"]) for finding in findings]

    return run


@pytest.fixture
def catalog():
    """A server on loopback. `pages` maps a path to an object, or to a status code."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            page = server.pages.get(self.path, 404)
            body = b"" if type(page) is int else json.dumps(page).encode()
            self.send_response(page if type(page) is int else 200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.pages, server.asked = {}, []
        server.url = f"http://127.0.0.1:{server.server_port}"
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        yield server
        server.shutdown()
        thread.join()
