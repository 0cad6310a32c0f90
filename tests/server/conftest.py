import json
import os
import shutil
import socket
import sys
import threading
from contextlib import ExitStack

import httpx2
import pytest
import uvicorn

from agent.scripted import Provider, Reply
from tracepin.app.context import App
from tracepin.bundled import bundled
from tracepin.server import folders
from tracepin.server.api import create_api
from tracepin.server.context import Launch
from tracepin.server.keys import key_of

DEMO = bundled("traces") / "demo-startup.pftrace"


class Client(httpx2.Client):
    """An HTTP client, with the steps that most tests begin with."""

    def __init__(self, url):
        headers = {"Authorization": f"Bearer {key_of(App())}"}
        super().__init__(
            base_url=url.partition("#")[0], headers=headers, timeout=120, trust_env=False
        )

    def ok(self, method, path, **body):
        reply = self.request(method, f"/api{path}", json=body or None)
        assert reply.status_code == 200, reply.text
        return reply.json()

    def refusal(self, method, path, **body):
        reply = self.request(method, f"/api{path}", json=body or None)
        return reply.status_code, reply.json()["error"]["code"]

    def upload(self, trace=DEMO, name=None):
        files = {"file": (name or trace.name, trace.read_bytes())}
        return self.post("/api/traces", files=files).json()["id"]

    def start(self, **body):
        return self.ok("POST", "/analyses", traceId=self.upload(), **body)["id"]

    def listen(self, analysis_id, after=0):
        """Yields (id, type, data)."""
        headers = {"Last-Event-ID": str(after)}
        with self.stream("GET", f"/api/analyses/{analysis_id}/events", headers=headers) as reply:
            fields = {}
            for line in reply.iter_lines():
                name, _, fields[name] = line.partition(": ")
                if not line and "id" in fields:
                    yield int(fields.pop("id")), fields["event"], json.loads(fields["data"])

    def finish(self, analysis_id):
        list(self.listen(analysis_id))
        return self.ok("GET", f"/analyses/{analysis_id}")


class Served(Client):
    """A client with a server of its own, on loopback."""

    def __init__(self, launch):
        self._launch, self._port = launch, 0
        self.run_server()
        super().__init__(f"http://127.0.0.1:{self._port}")

    def run_server(self):
        api = create_api(App(), self._launch)
        listener = socket.create_server(("127.0.0.1", self._port))
        self._port = listener.getsockname()[1]
        config = uvicorn.Config(api, log_config=None, timeout_graceful_shutdown=1)
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._server.run, args=([listener],))
        self._thread.start()

    def stop_server(self):
        self._server.should_exit = True
        self._thread.join()


@pytest.fixture
def serve(monkeypatch, tmp_path):
    """Starts a server with these settings. Folders under tmp_path are allowed."""
    # Never the picker of the desktop that the tests run on.
    monkeypatch.setattr(folders, "picker_command", lambda: None)
    with ExitStack() as stack:

        def start(launch=None, **settings):
            for name, value in {"codebase_roots": tmp_path, **settings}.items():
                monkeypatch.setenv(f"TRACEPIN_{name.upper()}", str(value))
            served = Served(launch or Launch())
            stack.callback(served.stop_server)
            return stack.enter_context(served)

        yield start


@pytest.fixture
def picks(serve, monkeypatch):
    """Stands a program in for the desktop's picker. It prints the folder that it is given."""

    def choose(folder):
        command = [sys.executable, "-c", f"print({str(folder)!r})"]
        monkeypatch.setattr(folders, "picker_command", lambda: command)

    return choose


@pytest.fixture
def client(serve):
    return serve()


@pytest.fixture
def connect():
    return Client


@pytest.fixture
def demo():
    return DEMO


@pytest.fixture
def shop(tmp_path):
    return shutil.copytree(bundled("codebases") / "demo-shop", tmp_path / "private" / "shop")


@pytest.fixture
def model(monkeypatch):
    """A scripted provider. Until it is given a script, it answers only after `model.release`."""
    provider = Provider()
    provider.was_asked, provider.release = threading.Event(), threading.Event()

    def held(_):
        provider.was_asked.set()
        provider.release.wait(120)
        return None if provider.is_closing.is_set() else Reply("Done.")

    provider.script = [held]
    monkeypatch.setenv("OPENAI_BASE_URL", f"{provider.url}/v1")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    yield provider
    provider.is_closing.set()
    provider.release.set()
    provider.shutdown()
    provider.server_close()


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    program = next(filter(None, map(shutil.which, ["chromium", "google-chrome"])), None)
    if not program and not os.environ.get("TRACEPIN_CORPUS"):
        pytest.skip("Chromium is not on PATH")
    quiet = ["gpu", "quic", "background-networking", "component-update", "sync"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program, args=["--no-first-run", *(f"--disable-{q}" for q in quiet)]
        )


@pytest.fixture
def page(browser):
    """Signed in, and without the Perfetto UI, which takes seconds: see `Panel.with_timeline`.

    Fails the test if a script throws, or if anything is asked of another origin.
    """
    from playwright.sync_api import expect

    context = browser.new_context(viewport={"width": 1400, "height": 900}, reduced_motion="reduce")
    context.add_init_script(f"localStorage['tracepin.key'] ??= {key_of(App())!r}")
    context.set_default_timeout(120_000)
    expect.set_options(timeout=120_000)
    page, problems = context.new_page(), []

    def refuse(route):
        problems.append(route.request.url)
        route.abort()

    def is_foreign(url):
        origin = "/".join(page.url.split("/")[:3])
        return page.url.startswith("http") and not url.removeprefix("blob:").startswith(origin)

    context.route(is_foreign, refuse)
    page.route("**/perfetto/index.html", lambda route: route.fulfill(content_type="text/html"))
    page.on("pageerror", lambda error: problems.append(error))
    yield page
    context.close()
    assert not problems


@pytest.fixture
def panel(page, client):
    from server.panel import Panel

    return Panel(page, client)
