import subprocess
import sys
import urllib.request
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]


def test_a_wheel_works_outside_the_checkout(cli, tmp_path, monkeypatch):
    def run(*arguments, cwd=tmp_path):
        command = [sys.executable, *arguments]
        return subprocess.run(command, cwd=cwd, check=True, capture_output=True, text=True).stdout

    run("-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path, cwd=CHECKOUT)
    [wheel] = tmp_path.glob("*.whl")
    site = tmp_path / "site"
    run("-m", "pip", "install", "--no-index", "--no-deps", "--no-compile", "--target", site, wheel)
    monkeypatch.setenv("PYTHONPATH", str(site))
    skills = Path(run("-c", "from tracepin.bundled import *; print(bundled('skills'))").strip())
    assert skills.is_relative_to(site)

    assert "corroborated" in cli("demo", cwd=tmp_path).out
    trace = CHECKOUT / "traces" / "demo-scroll.pftrace"
    assert "bindRow" in cli("run", trace, "--format", "html", cwd=tmp_path).out

    command = [site / "bin" / "tracepin", "serve", "--port", "0"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().partition("#")[0]
            browser = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            browser.addheaders = [("Authorization", f"Bearer {cli('key').out.strip()}")]
            for path, text in (("", "main.js"), ("main.js", "VIEWS"), ("api/skills", "startups")):
                assert text in browser.open(address + path, timeout=60).read().decode()
        finally:
            server.terminate()
