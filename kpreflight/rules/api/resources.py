"""Requests and limits."""

from __future__ import annotations

from collections.abc import Iterator

from kpreflight.findings import ERROR, Edit, Finding, Fix, Label
from kpreflight.kube.node import Node
from kpreflight.rules.registry import rule


@rule("api/request-exceeds-limit", ERROR, "core.ResourceRequirements")
def request_exceeds_limit(resources: Node) -> Iterator[Finding]:
    for name, request in resources["requests"].items():
        limit = resources["limits"][name]
        wanted, allowed = request.quantity(), limit.quantity()
        if wanted is None or allowed is None or wanted <= allowed:
            continue
        yield Finding(
            request,
            f"{name} request '{request.value}' must not exceed its limit '{limit.value}'",
            related=[Label(limit, "limit set here")],
            help="lower the request or raise the limit",
            # Unsafe: only the author knows which of the two numbers is wrong.
            fix=Fix.unsafe(f"raise the limit to '{request.value}'", Edit.set(limit, request.value)),
        )
