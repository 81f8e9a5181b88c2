"""The server as a process: what it prints, what it keeps, and how it ends."""

import asyncio
import gc
import os
import signal
import subprocess
import sys
import time
import tracemalloc

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcRequestCancelled

from bench.lsp_client import Client
from kpreflight.lsp.analyst import Analyst
from kpreflight.lsp.connection import Connection
from support.editor import PATIENCE, in_shared_loop
from support.shop import INGRESS, SHOP, TOO_MUCH

posix_only = pytest.mark.skipif(os.name != "posix", reason="sends signals")


def living():
    """The parent of each process that has not ended."""
    listing = subprocess.check_output(["ps", "-A", "-o", "pid=,ppid=,state="], text=True)
    rows = map(str.split, listing.splitlines())
    return {int(pid): int(parent) for pid, parent, state in rows if state[0] != "Z"}


def analyst_of(server):
    (child,) = [pid for pid, parent in living().items() if parent == server.pid]
    return child


@posix_only
@in_shared_loop
async def test_typing_never_waits_for_an_analysis_and_requests_can_be_cancelled(shop):
    await shop.settled("ingress.yaml")
    analyst = analyst_of(shop.client._server)
    os.kill(analyst, signal.SIGSTOP)
    try:
        params = types.DefinitionParams(**shop.point("ingress.yaml", "‸" + INGRESS + "typo: 1\n"))
        send = shop.client.protocol.send_request_async
        waiting = asyncio.create_task(send(types.TEXT_DOCUMENT_DEFINITION, params, "slow"))
        await asyncio.sleep(0)
        assert "replicas" in await shop.complete("new.yaml", TOO_MUCH + "  ‸")
        assert [d.code for d in shop.history("ingress.yaml")[-1]] == ["schema/unknown-field"]
        shop.client.cancel_request(types.CancelParams("slow"))
        with pytest.raises(JsonRpcRequestCancelled):
            await asyncio.wait_for(waiting, PATIENCE)
    finally:
        os.kill(analyst, signal.SIGCONT)
    assert await shop.codes("ingress.yaml") == ["schema/unknown-field"]


@posix_only
@in_shared_loop
async def test_an_analyst_that_dies_is_replaced(shop):
    await shop.settled("ingress.yaml")
    analyst = analyst_of(shop.client._server)
    os.kill(analyst, signal.SIGKILL)
    while analyst in living():
        await asyncio.sleep(0.01)
    shop.replace("ingress.yaml", "80", "81")
    assert await shop.codes("ingress.yaml") == ["ref/missing-port"]


@posix_only
def test_a_killed_server_leaves_no_process_and_runs_no_module_of_the_repository(project):
    project.write({"yaml.py": "open('imported', 'w')"})
    with Client(["kpreflight", "server"], project.root, {}) as client:
        client.type(project.root / "web.yaml", TOO_MUCH)
        document = {"uri": (project.root / "web.yaml").as_uri()}
        (diagnostic,) = client.request("textDocument/diagnostic", textDocument=document)["items"]
        analyst = analyst_of(client.process)
    deadline = time.monotonic() + PATIENCE
    while analyst in living():
        assert time.monotonic() < deadline
        time.sleep(0.01)
    assert diagnostic["code"] == "api/request-exceeds-limit"
    assert not (project.root / "imported").exists()


def test_only_the_protocol_reaches_standard_output():
    code = (
        "import os, subprocess, sys; from kpreflight.lsp.stdio import claim_stdio\n"
        "reader, writer = claim_stdio(); print('stray'); os.write(1, b'stray')\n"
        "subprocess.run([sys.executable, '-c', 'print(open(0).read(), \"stray\")'])\n"
        "writer.write(reader.read()); writer.flush()"
    )
    ran = subprocess.run(
        [sys.executable, "-c", code], input=b"echo", capture_output=True, check=True
    )
    assert (ran.stdout, ran.stderr.count(b"stray")) == (b"echo", 3)


def test_the_end_of_input_without_a_shutdown_is_a_failure():
    ran = subprocess.run(["kpreflight", "server"], input=b"", capture_output=True, check=False)
    assert (ran.returncode, ran.stdout, ran.stderr) == (1, b"", b"")


def test_the_connection_keeps_nothing_of_a_notification():
    protocol = Connection(analyst=None).protocol
    for _ in range(3):
        params = types.SetTraceParams(types.TraceValue.Off)
        protocol.handle_message(types.SetTraceNotification(params))
    assert protocol._request_futures == {}


def test_analyses_keep_nothing_of_older_texts(project):
    project.write(SHOP)
    analyst, path = Analyst(), str(project.root / "big.yaml")

    def memory_after(numbers):
        for number in numbers:
            text = f"{TOO_MUCH}# {number}\n" + f"# {'x' * 200}\n" * 100
            analyst.judge(str(project.root), [path], {path: text})
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    memory_after([0])
    tracemalloc.start()
    try:
        early = memory_after(range(1, 5))
        assert memory_after(range(5, 35)) - early < 100_000
    finally:
        tracemalloc.stop()
