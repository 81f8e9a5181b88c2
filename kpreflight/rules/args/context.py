"""Command lines against what surrounds them: the environment, and the image's entrypoint."""

from __future__ import annotations

from collections.abc import Iterator

from kpreflight.findings import ERROR, WARNING, Finding
from kpreflight.kube.pods import POD_HOLDERS
from kpreflight.kube.resource import Resource, summary
from kpreflight.kube.world import Scope
from kpreflight.rules.registry import cross_rule, prepare

_OTHERS = ("args/variable-defined-later", "args/variable-not-expanded", "args/shell-variable")


@summary
def _has_doubtful_variables(resource: Resource) -> bool:
    if "$" not in (resource.document.text if resource.document else str(resource.data)):
        return False
    from kpreflight.rules.args._mentions import doubtful_mentions

    return any(doubtful_mentions(resource))


prepare("args", POD_HOLDERS, _has_doubtful_variables)


@cross_rule("args/undefined-variable", WARNING, POD_HOLDERS, also=_OTHERS)
def variables(resource: Resource, scope: Scope) -> Iterator[Finding]:
    if _has_doubtful_variables(resource):
        from kpreflight.rules.args._variables import faults

        yield from faults(resource, scope)


@cross_rule("args/no-entrypoint", ERROR, POD_HOLDERS, also=("args/entrypoint-conflict",))
def entrypoints(resource: Resource, scope: Scope) -> Iterator[Finding]:
    if scope.world.images:
        from kpreflight.rules.args._entrypoints import faults

        yield from faults(resource, scope.world.images)
