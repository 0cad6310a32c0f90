import subprocess
from pathlib import Path

import pytest

from scenes import Scene
from tracepin.app.probes import local_access, probe

STAND_IN = Path(__file__).parent / "jvm/android/os/Trace.java"


@pytest.fixture
def slow(analyse):
    """An analysis in which the section `load` runs for long."""

    def run(source, ms=400):
        scene = Scene()
        app = scene.app()
        with app.launch(), app.main.section("load"):
            app.main.run(ms)
        return analyse(scene, source)

    return run


@pytest.fixture
def probe_of(app):
    def run(analysis, source, claim_id=None, **options):
        return probe(app, analysis, local_access(app, analysis, [source], []), claim_id, **options)

    return run


@pytest.fixture
def git_apply():
    def run(folder, diff, *options):
        subprocess.run(["git", "apply", *options], input=diff, cwd=folder, check=True)

    return run


@pytest.fixture
def jvm(tmp_path):
    """Compiles a folder of Java with the stand-in for android.os.Trace, and runs a class of it."""

    def run(folder, main, *options):
        quick, classes = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"], tmp_path / "classes"
        sources = [STAND_IN, *folder.rglob("*.java")]
        javac = ["javac", *(f"-J{each}" for each in quick), "-encoding", "UTF-8", "-d", classes]
        subprocess.run([*javac, *sources], check=True)
        java = ["java", *quick, *options, "-cp", classes, main]
        return subprocess.run(java, check=True, capture_output=True, text=True)

    return run
