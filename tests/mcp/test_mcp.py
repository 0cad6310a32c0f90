"""`tracepin mcp` in a process of its own, with the SDK's client as the host."""

import asyncio
import json
import os
import sys

from mcp import Client, StdioServerParameters
from tracepin.bundled import bundled
from tracepin.mcp.host import Host
from tracepin.mcp.server import server_for

TRACE = str(bundled("traces") / "demo-startup.pftrace")
SHOP = bundled("codebases") / "demo-shop"
FILE = "app/src/main/java/com/example/shop/PaymentsSdk.kt"


def hosted(flags, *calls):
    """The tools that are offered, and what each call returns."""

    async def talk():
        arguments = ["-m", "tracepin", "mcp", *map(str, flags)]
        server = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
        async with Client(server) as client:
            tools = (await client.list_tools()).tools
            replies = [await client.call_tool(name, arguments) for name, arguments in calls]
        results = [json.loads(reply.content[0].text) for reply in replies]
        assert [reply.is_error for reply in replies] == ["error" in each for each in results]
        return {tool.name: tool.input_schema for tool in tools}, results

    return asyncio.run(talk())


def test_a_host_analyses_a_trace_and_has_its_claims_checked(app):
    def claim(text, *references):
        anchor = {"name": "Payments.connect"}
        return {"text": text, "evidenceIds": ["e1"], "anchor": anchor, "referenceIds": references}

    claims = [claim("`Payments.connect` sleeps.", "r1", "r3"), claim("`Payments.connect`!", "r5")]
    _, (found, checked) = hosted(
        ["--source", SHOP, "--send-to-provider", "--code-aware", "provider_send"],
        ("analyze_trace", {"path": TRACE}),
        ("submit_claims", {"claims": claims, "answer": "See Ghost.kt:3."}),
    )
    assert "Thread.sleep(600)" in found["source"]["files"][0]["text"]
    assert [each["code"]["status"] for each in checked["claims"]] == ["corroborated", "unverified"]
    assert checked["uncheckedInAnswer"] == ["Ghost.kt:3"]
    stored = app.analyses.get(found["analysisId"])
    assert (len(stored.claims), stored.usage.source_bytes_sent > 0) == (4, True)
    assert {each.provider for each in app.codebases.audit().events} == {None, "mcp"}


def test_by_default_a_host_gets_no_text_and_cannot_widen_that():
    tools, results = hosted(
        ["--source", SHOP],
        ("execute_sql", {"sql": "SELECT 1"}),
        ("search_codebase", {"query": "awaitHandshake"}),
        ("analyze_trace", {"path": TRACE, "codeAware": "provider_send"}),
        ("analyze_trace", {"path": TRACE}),
        ("open_trace", {"path": str(SHOP / FILE)}),
        ("read_codebase_file", {"filePath": FILE}),
        ("execute_sql", {"sql": "SELECT count(*) > 0 FROM slice"}),
    )
    too_early, hits, widened, found, no_trace, read, still_open = results
    assert "No trace is open" in too_early["error"]["message"]
    assert (hits["hitCount"], widened["error"]["code"]) == (2, "BAD_ARGUMENTS")
    assert found["findings"][0]["code"]["status"] == "compatible"
    assert ("error" in no_trace, "withheld" in read, still_open["rows"]) == (True, True, [[1]])
    for private in ("Thread.sleep", "package com", str(SHOP)):
        assert private not in json.dumps(results)
    assert not any(word in json.dumps(tools) for word in ("register", "grant", "consent"))


def test_without_source_there_are_no_source_tools():
    tools, (opened, read) = hosted(
        [], ("open_trace", {"path": TRACE}), ("read_codebase_file", {"filePath": FILE})
    )
    assert "search_codebase" not in tools
    assert (opened["process"], read["error"]["code"]) == ("com.example.shop", "UNKNOWN_TOOL")


def test_local_is_refused(cli):
    done = cli("mcp", "--source", SHOP, "--code-aware", "local")
    assert (done.status, done.out, "cannot be used with a model" in done.err) == (2, "", True)


def test_an_unforeseen_failure_tells_the_host_only_its_kind(app):
    class Failing(Host):
        def call(self, name, arguments):
            raise PermissionError(13, "Permission denied", "/private/checkout")

    async def talk():
        async with Client(server_for(Failing(app))) as client:
            return await client.call_tool("list_skills", {})

    reply = asyncio.run(talk())
    assert reply.is_error and "PermissionError" in reply.content[0].text
    assert "private" not in reply.content[0].text
