"""Helm leaves an object with an unknown hook out of its output, so no rule gets to see it."""

from __future__ import annotations

import re
from collections.abc import Iterator

from kpreflight.findings import WARNING, Finding
from kpreflight.source.texts import Excerpt
from kpreflight.units.entry import Entry
from kpreflight.units.helm.job import Job
from kpreflight.wording import quoted


def dropped_hooks(job: Job, entry: Entry, remarks: str) -> Iterator[Finding]:
    names = re.findall(r"""unknown hooks?(?:: |"? hookTypes=)"?([^"\n]+)""", remarks)
    for name in sorted(set(names)):
        # Charts that serve Helm 2 as well have their CRDs both ways.
        if "crd-install" in name and any("crds/" in path for path in job.files):
            continue
        message = f"Helm does not know the hook {quoted(name)}, so the object is never applied"
        advice = "use a hook such as `pre-install`, or put a CRD in `crds/`"
        for where in list(_places(job, name)) or [entry.excerpt(job.workspace.texts)]:
            yield Finding(
                where, message, help=advice, rule="order/invalid-annotation", severity=WARNING
            )


def _places(job: Job, hook: str) -> Iterator[Excerpt]:
    pattern = rf"""(?m)helm\.sh/hook["']?: *["']?({re.escape(hook)})["' \r]*$"""
    for file in filter(None, map(job.editable, job.files)):
        for found in re.finditer(pattern, job.workspace.text(file)):
            yield Excerpt(file, *found.span(1))
