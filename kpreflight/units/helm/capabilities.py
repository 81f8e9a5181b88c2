"""Makes `.Capabilities.APIVersions` answer as the cluster would.

`helm template` knows no kinds, lacks some groups and claims betas that are long gone. Charts would
fall back on removed APIs, which they never do in a real install.
"""

from __future__ import annotations

import re
from collections.abc import Mapping

from kpreflight.schema.builtin import api_of

_QUESTION = rb'(APIVersions\.Has\s+")([\w.]+/v\d+(?:alpha|beta)\d+)(")'
_API = rb'"((?:[\w.]+/)?v\d\w*(?:/[A-Z]\w+)?)"'


def with_true_capabilities(
    files: Mapping[str, bytes], minor: int
) -> tuple[dict[str, bytes], list[str]]:
    """The files, with questions for removed versions made to fail, and the APIs to declare."""
    result = dict(files)
    asking = [name for name, content in files.items() if b"APIVersions" in content]
    if not asking:
        return result, []
    api = api_of(minor)
    served = {version for version, _ in api.kinds}
    groups = {*api.groups, "extensions"}

    def answered(question: re.Match[bytes]) -> bytes:
        version = question[2].decode()
        is_removed = version not in served and version.partition("/")[0] in groups
        return question.expand(rb"\1\2-removed\3") if is_removed else question[0]

    asked: set[str] = set()
    for name in asking:
        result[name] = re.sub(_QUESTION, answered, files[name])
        asked.update(each.decode() for each in re.findall(_API, files[name]))
    return result, sorted(asked & served.union(map("/".join, api.kinds)))
