import asyncio
import os
import subprocess
import sys
import urllib.request
from pathlib import Path

from mcp import Client, StdioServerParameters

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

    demo = cli("demo", "--format", "json", cwd=tmp_path).json
    assert demo["sourceClaimBindings"][0]["mechanismStatus"] == "corroborated"
    shop = skills.with_name("codebases") / "demo-shop"
    probed = cli("probe", demo["id"], "--claim", "c1", "--source", shop, cwd=tmp_path)
    assert "beginSection" in probed.out
    trace = CHECKOUT / "traces" / "demo-scroll.pftrace"
    assert "bindRow" in cli("run", trace, "--format", "html", cwd=tmp_path).out

    program = str(site / "bin" / "tracepin")

    async def ask_as_a_host():
        server = StdioServerParameters(command=program, args=["mcp"], env=dict(os.environ))
        async with Client(server) as client:
            return await client.call_tool("analyze_trace", {"path": str(trace)})

    assert "bindRow" in asyncio.run(ask_as_a_host()).content[0].text

    command = [program, "serve", "--port", "0"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().partition("#")[0]
            browser = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            browser.addheaders = [("Authorization", f"Bearer {cli('key').out.strip()}")]
            for path, text in (("", "main.js"), ("main.js", "VIEWS"), ("api/skills", "startups")):
                assert text in browser.open(address + path, timeout=60).read().decode()
        finally:
            server.terminate()
