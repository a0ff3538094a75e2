"""The real programs that hearsay works with, on loopback."""

import http.server
import json
import socket
import ssl
import subprocess
import threading
import urllib.error
import urllib.request

from agents import eventually


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def fetch(url, method="GET", body=None, headers=None):
    request = urllib.request.Request(url, body and body.encode(), headers or {}, method=method)
    try:
        response = urllib.request.urlopen(request, timeout=30)
    except urllib.error.HTTPError as refusal:
        response = refusal
    with response:
        return response.status, response.headers, response.read().decode()


def certificate(folder, name, host="IP:127.0.0.1"):
    """Self-signed, so the file is its own authority too."""
    files = folder / f"{name}.pem", folder / f"{name}.key"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes",
                    "-subj", f"/CN={name}", "-addext", f"subjectAltName={host}", "-out", files[0], "-keyout", files[1]],
                   check=True, capture_output=True)
    return files


class Daemon:
    def __init__(self, stack, folder, port, *command):
        self.port, self.command, self.url = port, list(map(str, command)), f"http://127.0.0.1:{port}"
        self.log = folder / f"daemon-{port}.log"
        stack.callback(self.stop)
        self.start()

    def start(self):
        with open(self.log, "a") as log:
            self.process = subprocess.Popen(self.command, stdout=log, stderr=log)
        eventually(lambda: listens(self.port), 20)

    def stop(self):
        self.process.kill()
        self.process.wait()

    def get(self, path):
        status, _, body = fetch(self.url + path)
        return json.loads(body) if status == 200 else None


class Receiver:
    """Keeps the JSON that is posted to it."""

    def __init__(self, stack, tls=None, address=("127.0.0.1", 0)):
        self.bodies, self.headers, self.status = [], [], 200
        receiver = self

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                if receiver.status == 200:
                    receiver.bodies.append(body)
                    receiver.headers.append(self.headers)
                self.send_response(receiver.status)
                self.end_headers()

            def log_message(self, *words):
                pass

        server = http.server.ThreadingHTTPServer(address, Handler)
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*tls)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://{address[0]}:{server.server_port}"
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.05}).start()
        stack.callback(server.server_close)
        stack.callback(server.shutdown)


def alertmanager(stack, folder, pager, lease="5m"):
    config = {"global": {"resolve_timeout": lease},
              "route": {"receiver": "pager", "group_by": ["..."], "group_wait": "0s", "group_interval": "1s"},
              "receivers": [{"name": "pager", "webhook_configs": [{"url": pager.url, "send_resolved": True}]}]}
    (folder / "alertmanager.yml").write_text(json.dumps(config))
    port = free_port()
    return Daemon(stack, folder, port, "prometheus-alertmanager", f"--config.file={folder}/alertmanager.yml",
                  f"--storage.path={folder}/am", f"--web.listen-address=127.0.0.1:{port}", "--cluster.listen-address=")


def prometheus(stack, folder, agents):
    jobs = [{"job_name": "agents", "static_configs": [{"targets": [agent.http for agent in agents]}]},
            {"job_name": "fleet", "metrics_path": "/metrics/fleet", "static_configs": [{"targets": [agents[0].http]}]}]
    (folder / "prometheus.yml").write_text(json.dumps({"global": {"scrape_interval": "1s"}, "scrape_configs": jobs}))
    port = free_port()
    return Daemon(stack, folder, port, "prometheus", f"--config.file={folder}/prometheus.yml",
                  f"--storage.tsdb.path={folder}/tsdb", f"--web.listen-address=127.0.0.1:{port}")


def nats_cluster(stack, folder, size, settings=""):
    ports = [(free_port(), free_port()) for _ in range(size)]
    routes = ", ".join(f'"nats://127.0.0.1:{route}"' for _, route in ports)
    for port, route in ports:
        cluster = f"cluster {{ name: test, listen: 127.0.0.1:{route}, routes: [{routes}] }}" if size > 1 else ""
        (folder / f"nats-{port}.conf").write_text(f"listen: 127.0.0.1:{port}\n{cluster}\n{settings}\n")
    return [Daemon(stack, folder, port, "/usr/sbin/nats-server", "-c", folder / f"nats-{port}.conf")
            for port, _ in ports]
