"""Has a release fill a data folder, and keeps it as one that every later release must open whole.

usage: python scripts/keep_data_folder.py tests/promises/data_folder_N.zip [PROGRAM]

PROGRAM is that release's `tracepin`, which is driven only through its command line and its API. The
zip holds the data folder, the file that its note is about, and the API's replies about all of it.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from contextlib import contextmanager
from pathlib import Path

import httpx2

CHECKOUT = Path(__file__).parent.parent
sys.path[:0] = [str(CHECKOUT / "tests"), str(CHECKOUT / "traces")]

from agent.scripted import Provider, Reply  # noqa: E402
from scenes import Scene  # noqa: E402

NOTED = "app/src/main/java/com/example/shop/PaymentsSdk.kt"
DUMP = """"main" prio=5 tid=1 Sleeping
  at java.lang.Thread.sleep(Native method)
  at com.example.shop.PaymentsSdk.connect(PaymentsSdk.kt:14)
"""


def launch(sleep_ms):
    scene = Scene()
    with scene.app().launch("cold") as main, main.section("Cache.warm"):
        main.sleep(sleep_ms)
    return scene


@contextmanager
def serving(program):
    """It ends as if the machine had lost power."""
    with subprocess.Popen([program, "serve", "--port", "0"], stdout=subprocess.PIPE) as server:
        try:
            address = server.stdout.readline().decode().partition("#")[0].strip()
            key = {"Authorization": f"Bearer {os.environ['TRACEPIN_API_KEY']}"}
            with httpx2.Client(base_url=address, headers=key, timeout=300, trust_env=False) as api:
                yield api
        finally:
            server.kill()


def fill_by_commands(program):
    def run(line, *more):
        done = subprocess.run([program, *line.split(), *more, "--format=json"], capture_output=True)
        assert done.returncode in (0, 1), done
        return json.loads(done.stdout)

    shop = run("codebase register shop --exclude-glob *Secret* --send-to-provider")["codebaseId"]
    run(f"codebase reindex {shop}")
    wiki = run("knowledge add wiki --send-to-provider")["knowledgeSourceId"]
    run(f"note add --accept --codebase-id {shop} --at {NOTED}:14", "The vendor requires it.")
    before, after = (run(f"run {name}.pftrace")["id"] for name in ("before", "after"))
    run(f"lesson approve {run(f'lesson draft {before} {after} --fix', 'Waited less.')['id']}")
    source = f"--codebase-id {shop} --code-aware local"
    first = run(f"run demo.pftrace {source} --knowledge-source-id {wiki}")["id"]
    run(f"ask {first} {source}", "And the cache?")
    run("run anr.txt --source shop")
    run("compare --baseline after.pftrace --candidate before.pftrace")
    run("batch before.pftrace after.pftrace --workers 0")
    return shop


def fill_by_requests(program, shop, provider):
    """One run in which a model is sent source, and one that is cut off while it waits for it."""
    was_asked = threading.Event()
    provider.script = [Reply("It sleeps."), lambda _: was_asked.set() or provider.is_closing.wait()]
    with serving(program) as api:
        files = {"file": ("demo.pftrace", Path("demo.pftrace").read_bytes())}
        body = {"traceId": api.post("/api/traces", files=files).json()["id"], "model": "a-model"}
        body |= {"codebaseIds": [shop], "codeAwareMode": "provider_send", "question": "Why?"}
        api.get(f"/api/analyses/{api.post('/api/analyses', json=body).json()['id']}/events")
        api.post("/api/analyses", json=body)
        assert was_asked.wait(300)


def replies_of(program, home):
    """From a copy, since a server that starts ends the runs that were cut off."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ["TRACEPIN_HOME"] = shutil.copytree(home, f"{folder}/home")
        with serving(program) as api:
            lists = ("analyses", "codebases", "knowledge", "notes", "lessons", "traces")
            paths = [*lists, "codebases/audit"]
            for each in api.get("/api/analyses").json()["analyses"]:
                paths += [f"analyses/{each['id']}", f"analyses/{each['id']}/events"]
            for each in api.get("/api/codebases").json()["codebases"]:
                paths += [f"codebases/{each['codebaseId']}/index"]
            return {path: reply_to(api, path) for path in paths}


def reply_to(api, path):
    reply = api.get(f"/api/{path}").raise_for_status()
    if not path.endswith("/events"):
        return reply.json()
    fields = [line.split(": ", 1) for line in reply.text.splitlines() if line and line[0] != ":"]
    return [[name, json.loads(value) if name == "data" else value] for name, value in fields]


def keep(target, program, desk):
    provider, kept = Provider(), desk / "kept"
    os.environ.update(TRACEPIN_HOME=str(kept / "home"), TRACEPIN_API_KEY="key-of-this-script")
    os.environ.update(OPENAI_BASE_URL=f"{provider.url}/v1", NO_PROXY="127.0.0.1")
    shutil.copytree(CHECKOUT / "codebases" / "demo-shop", desk / "shop")
    shutil.copy(CHECKOUT / "traces" / "demo-startup.pftrace", desk / "demo.pftrace")
    launch(400).write(desk / "before.pftrace")
    launch(100).write(desk / "after.pftrace")
    (desk / "anr.txt").write_text(DUMP)
    (desk / "wiki").mkdir()
    (desk / "wiki" / "payments.md").write_text("# Payments\nPaymentsSdk shakes hands. 握手。\n")
    os.chdir(desk)

    fill_by_requests(program, fill_by_commands(program), provider)
    (kept / "shop" / NOTED).parent.mkdir(parents=True)
    shutil.copy(desk / "shop" / NOTED, kept / "shop" / NOTED)
    # They will not be there when the folder is opened again.
    shutil.rmtree(desk / "shop")
    shutil.rmtree(desk / "wiki")
    (kept / "replies.json").write_text(json.dumps(replies_of(program, kept / "home")))
    shutil.make_archive(target.with_suffix(""), "zip", kept)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="example-") as folder:
        keep(Path(sys.argv[1]).absolute(), [*sys.argv, "tracepin"][2], Path(folder))
