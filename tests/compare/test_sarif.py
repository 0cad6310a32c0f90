"""SARIF as GitHub's code scanning takes it. One result that breaks a rule loses them all."""

import json

import pygit2
import pytest

from scenes import Scene
from tracepin.report.formats import render

MANIFEST = "app/src/main/AndroidManifest.xml"
BOOT = 'package com.example.shop\nfun boot() = trace("Boot") {\n  Thread.sleep(300)\n}\n'


def slow(extra_ms=0):
    scene = Scene()
    with scene.app().launch("cold") as main:
        for name, ms in (("Boot", 300.2), ("Vendor.init", 200 + extra_ms), ("Ads.init", 100)):
            with main.section(name):
                main.sleep(ms)
    return scene


def results_of(analysis):
    [run] = json.loads(render(analysis, "sarif"))["runs"]
    rules = {rule["id"]: rule for rule in run["tool"]["driver"]["rules"]}
    for result in run["results"]:
        rule = rules[result["ruleId"]]
        assert all(rule[each]["text"] for each in ("shortDescription", "fullDescription", "help"))
        [location] = result["locations"]
        place = location["physicalLocation"]
        assert min(place["region"][e + a] for e in ("start", "end") for a in ("Line", "Column")) > 0
        fingerprint = result["partialFingerprints"]["primaryLocationLineHash"]
        yield place["artifactLocation"]["uri"], place["region"]["startLine"], fingerprint


@pytest.mark.parametrize("app_file", [MANIFEST, "app/build.gradle"])
def test_a_finding_with_no_line_stands_on_the_apps_own_file(analyse, tree, app_file):
    files = {"android/app/My Boot.kt": BOOT, f"android/{app_file}": "", "android/build.gradle": ""}
    top = tree(files, "repository")
    pygit2.init_repository(top)
    found = list(results_of(analyse(slow(), top / "android")))
    places = [("android/app/My%20Boot.kt", 3), *[(f"android/{app_file}", 1)] * 2]
    assert [each[:2] for each in found[:3]] == places
    assert len({each[2] for each in found}) == len(found)

    (top / "android/app/My Boot.kt").write_text(f"\n\n{BOOT}")
    again = results_of(analyse(slow(extra_ms=200), top / "android"))
    assert {each[2] for each in again} == {each[2] for each in found}


def test_without_source_it_stands_on_the_trace(analyse):
    assert {each[0] for each in results_of(analyse(slow()))} == {"scene.pftrace"}
