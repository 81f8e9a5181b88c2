"""The examples on a rule page. `docs/writing-a-rule.md` describes their form."""

import re
import shlex
from typing import NamedTuple

from support.project import workload

FENCE = re.compile(r"(?ms)^```yaml (bad|good|fixed)([^\n]*)\n(.*?)^```$")
MARKER = re.compile(r"(?m)[ ]*# finding$")


class Example(NamedTuple):
    label: str
    options: list[str]
    files: dict[str, str]


def files_of(body):
    if body.startswith("# file: "):
        parts = re.split(r"(?m)^# file: (.+)\n", body)
        return dict(zip(parts[1::2], parts[2::2], strict=True))
    is_whole = re.search(r"(?mi)^\W{0,3}(kind|apiVersion)\W?:", body)
    return {"example.yaml": body if is_whole else workload(body)}


def examples(page):
    found = FENCE.findall(page.markdown)
    return [Example(label, shlex.split(options), files_of(body)) for label, options, body in found]
