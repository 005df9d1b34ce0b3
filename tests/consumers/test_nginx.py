"""The manual's nginx examples work as they are printed: with HTTPS, on this machine's loopback."""

import re
import shutil
import socket
import ssl
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPSConnection
from pathlib import Path
from urllib.parse import urljoin, urlsplit

import pytest

from tests.server.conftest import Server, exported, serve  # noqa: F401 (fixtures)

# ruff: noqa: F811

NGINX = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")
MANUAL = Path(__file__).parents[2] / "docs/serving.md"
NAME, KEY = "mt.example.org", "a-long-random-text"
CONFIG = """
daemon off; master_process off; pid pid; events {{}}
http {{
    access_log off;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .;
    scgi_temp_path .;
    server {{
        listen 127.0.0.1:{port} ssl; ssl_certificate site.pem; ssl_certificate_key site.pem;
        {location}
    }}
}}
"""

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not (NGINX and shutil.which("openssl")), reason="needs nginx and openssl"),
]


class Proxied(Server):
    """The same calls, as a browser at https://mt.example.org sends them."""

    def __init__(self, port, path, certificate):
        self.port, self.address = port, f"https://{NAME}:{port}{path}"
        self.tls = ssl.create_default_context(cafile=certificate)
        self.tls.check_hostname = False

    def connect(self):
        return HTTPSConnection("127.0.0.1", self.port, timeout=120, context=self.tls)

    def call(self, path, body=None, headers=(), method=None):
        site = {"Host": f"{NAME}:{self.port}", "Origin": f"https://{NAME}:{self.port}"}
        whole = urlsplit(urljoin(self.address, path.removeprefix("/"))).path
        return super().call(whole, body, site | dict(headers), method)


def location_for(path):
    """The manual's second block is another start for its first."""
    whole, start = re.findall(r"```nginx\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL)
    return whole if path == "/" else start + whole.split("\n", 2)[2]


@pytest.fixture(scope="module")
def behind(serve, exported, tmp_path_factory):
    memory = tmp_path_factory.mktemp("memory") / "memory.tsv"
    memory.write_text("Pay 8517 euros\tZahle 8517 Euro\n")
    return serve("--ckpt", exported, "--memory", memory, "--allow-host", NAME, MTRAIN_API_KEY=KEY)


@pytest.fixture(scope="module", params=["/", "/mt/"])
def site(request, behind, tmp_path_factory):
    folder = tmp_path_factory.mktemp("nginx")
    certify = f"req -x509 -newkey ed25519 -nodes -subj /CN={NAME} -keyout site.pem -out site.pem"
    subprocess.run(["openssl", *certify.split()], cwd=folder, check=True, capture_output=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    location = location_for(request.param).replace("http://127.0.0.1:5000", behind.address)
    (folder / "nginx.conf").write_text(CONFIG.format(port=port, location=location))
    with subprocess.Popen([NGINX, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as nginx:
        while not (folder / "pid").exists():  # it is written once the port is open
            assert nginx.poll() is None
            time.sleep(0.01)
        yield Proxied(port, request.param, folder / "site.pem")
        nginx.terminate()


def test_a_text_and_the_key(site):
    found = site.translate("Pay 12 euros", api_key=KEY, review=True).body
    assert found["translatedText"] == "Zahle 12 Euro" and "8517" not in str(found)
    assert [site.call("/check_key", {"api_key": x}).status for x in (KEY, "")] == [200, 403]


def test_the_page_finds_its_files(site):
    waiting, found = [""], set()
    while waiting:
        found.add(name := waiting.pop())
        reply = site.call(name)
        assert reply.status == 200, name
        named = re.findall(r'(?:src=|href=|from )"([^"]+\.(?:js|css|svg))"', reply.body.decode())
        assert not any(each.startswith("/") for each in named)
        waiting += set(named) - found
    assert {Path(each).suffix for each in found} >= {".js", ".css"}


def test_a_large_file_with_its_progress_download_and_report(site):
    fields = {"api_key": KEY, "progress": "p", "review": True}
    padding = f"<!-- {'x' * 3_000_000} -->"  # by default nginx takes 1 MB
    page = padding + "".join(f"<p>six {n} ten.</p>" for n in range(100)) + "<p>Pay 12 euros</p>"
    for _ in range(10):  # on a busy machine, the file may be done between two looks
        with ThreadPoolExecutor(1) as thread:
            sent = thread.submit(site.upload, "en.html", page, **fields)
            while not (progress := site.call("/progress/p").body) and not sent.done():
                pass
        if progress:
            break
    assert progress["total"] == 101
    file, report = (sent.result().body[each] for each in ("translatedFileUrl", "reportUrl"))
    assert file.startswith(f"{site.address}download_file/")
    assert site.call(file).body.decode().startswith(padding)
    assert "Zahle 12 Euro" in (shown := site.call(report).body.decode()) and "8517" not in shown
    assert [site.call(x, method="HEAD").status for x in (file, f"{file}x")] == [200, 404]


@pytest.mark.parametrize(
    ("size", "key", "status"), [(20_000_000, "wrong", 403), (50_000_001, KEY, 413)]
)
def test_the_refusal_of_a_large_file_reaches_its_caller(site, size, key, status):
    reply = site.upload("a.txt", b"a" * size, api_key=key)
    assert reply.status == status and reply.body["error"]
