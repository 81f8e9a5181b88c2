"""After any sequence of edits, the editor shows what a fresh `kpreflight check` prints."""

import asyncio
import re
from contextlib import AsyncExitStack, chdir

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from lsprotocol.types import GeneralClientCapabilities

from kpreflight.lsp.analyst import NOT_CHECKED
from support.editor import running_editor
from support.project import Project
from support.shop import SHOP, TOO_MUCH
from support.shop_units import CHART, CUSTOM, OVERLAY

PLAIN = {**{f"shop/{name}": text for name, text in SHOP.items()}, **CUSTOM, "api.yaml": TOO_MUCH}
DEPENDENTS = ("ingress.yaml", "web.yaml", "things/widget.yaml")
WORDS = ["", "81", "on", "web", "settings", "storefrnt", "[", "😀", "a: b", "${X}", "'", "2Gi"]
LINES = ["---", "", "  typo: 1", "# kpreflight: ignore[api, ref]", "kind: Pod", "\t- x"]
# Each changes what is true of some other file.
SWAPS = [("80", "81"), ("storefront", "storefrnt"), ("LOG_", "LOGS_"), ("um: 9", "um: 1")]
SEVERITIES = {1: "error", 2: "warning", 3: "info"}


@st.composite
def edited(draw, text):
    swaps = [swap for swap in SWAPS if swap[0] in text]
    if swaps and draw(st.booleans()):
        return text.replace(*draw(st.sampled_from(swaps)))
    lines = text.split("\n")
    at = draw(st.integers(0, len(lines) - 1))
    changed = [
        re.sub(r"(?<=: ).*", draw(st.sampled_from(WORDS)), lines[at], count=1),
        f"{draw(st.sampled_from(LINES))}\n{lines[at]}",
        f"{lines[at]}\n{lines[at]}",
        lines[at][: len(lines[at]) // 2],
        f"  {lines[at]}",
        "",
    ]
    lines[at] = draw(st.sampled_from(changed))
    return "\n".join(lines)


@pytest.fixture
def driven(project):
    """One server for all examples, so that whatever it wrongly remembers shows."""
    with asyncio.Runner() as runner:
        stack = AsyncExitStack()
        general = {"general": GeneralClientCapabilities(position_encodings=["utf-32"])}
        yield runner, runner.run(stack.enter_async_context(running_editor(project.root, **general)))
        runner.run(stack.aclose())


async def act(editor, project, data, files):
    name = data.draw(st.sampled_from(sorted(files)))
    action = data.draw(st.sampled_from(["type", "change on disk"] * 3 + ["undo", "save", "close"]))
    saved = (project.root / name).read_bytes().decode()
    if action == "type":
        editor.type(name, data.draw(edited(editor.texts.get(name, saved))))
    elif action == "undo":
        editor.type(name, files[name])
    elif action == "close" and name in editor.texts:
        editor.close(name)
    else:
        text = editor.texts.get(name, saved) if action == "save" else data.draw(edited(saved))
        project.write({name: text.encode()})
        editor.saw_on_disk(name)
    if editor.texts and data.draw(st.booleans()):
        await editor.settled(next(iter(editor.texts)))


async def shown(editor):
    return sorted(
        [
            (name, d.code, SEVERITIES[d.severity], d.message.partition("\n")[0], str(d.range))
            for name in editor.texts
            for d in await editor.settled(name)
            if not d.message.startswith(NOT_CHECKED)  # Its cause stands in another file.
        ]
    )


def printed(editor, project, copy, files):
    texts = {name: (project.root / name).read_bytes() for name in files}
    copy.write(texts | {name: text.encode() for name, text in editor.texts.items()})
    with chdir(copy.root):
        findings = copy.findings("--no-cache")
    return sorted(
        (f["path"], f["rule"], f["severity"], f["message"], _range(f))
        for f in findings
        if f["path"] in editor.texts
    )


def _range(f):
    return f"{f['line'] - 1}:{f['column'] - 1}-{f['end_line'] - 1}:{f['end_column'] - 1}"


@pytest.mark.parametrize(("files", "share"), [(PLAIN, 5), ({**OVERLAY, **CHART}, 20)])
def test_the_editor_equals_the_command(project, driven, tmp_path, files, share):
    runner, editor = driven
    copy = Project(tmp_path / "copy").write({".git/HEAD": ""})

    @settings(
        max_examples=settings().max_examples // share, suppress_health_check=list(HealthCheck)
    )
    @given(st.data())
    def check(data):
        async def session():
            for name in list(editor.texts):
                editor.close(name)
            project.write(files)
            for name in [name for name in files if name.endswith(DEPENDENTS)]:
                editor.type(name)
            for _ in range(data.draw(st.integers(4, 10))):
                await act(editor, project, data, files)
            return await shown(editor)

        assert runner.run(session()) == printed(editor, project, copy, files)

    check()
