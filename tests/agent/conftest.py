import shutil

import pytest

from agent.scripted import Provider
from tracepin.app.request import RunRequest, SourceRequest
from tracepin.app.runs import Run
from tracepin.bundled import bundled
from tracepin.domain.events import ignore


@pytest.fixture
def provider(monkeypatch):
    server = Provider()
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    yield server
    server.is_closing.set()
    server.shutdown()
    server.server_close()


@pytest.fixture(params=["scripted", "responses:scripted", "claude-scripted"])
def model(request):
    """A name for each protocol."""
    return request.param


@pytest.fixture(scope="session")
def cached_queries(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def trace(home, cached_queries):
    """The demo's. Its cached queries pass from test to test, so most need not load it."""
    shutil.copytree(cached_queries, home / "cache", dirs_exist_ok=True)
    yield bundled("traces") / "demo-startup.pftrace"
    shutil.copytree(home / "cache", cached_queries, dirs_exist_ok=True)


@pytest.fixture
def shop(tmp_path):
    """A copy of the demo's source, which a test may change."""
    return shutil.copytree(bundled("codebases") / "demo-shop", tmp_path / "private-checkout")


@pytest.fixture
def granted(shop):
    return SourceRequest(folders=[shop], code_aware_mode="provider_send", send_to_provider=True)


@pytest.fixture
def consult(app, provider, trace):
    """Runs the demo's trace with a model that gives these replies."""

    def run(*script, emit=ignore, **request):
        provider.script = list(script) or provider.script
        request = RunRequest(**{"trace": trace, "model": "scripted", **request})
        return Run(app, request, emit).execute()

    return run
