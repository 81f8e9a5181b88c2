"""How rules are declared, and found.

Every module of a family's package is imported when the family is selected. To keep a one-file
run short, the package's `LOAD_FOR` can name, for a module, the subjects that it waits for.
"""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable
from importlib import import_module
from typing import Any, NamedTuple, TypeVar

from kpreflight.findings import Outcome, Severity
from kpreflight.kube.node import Node
from kpreflight.kube.resource import Resource
from kpreflight.kube.world import Cluster, Scope
from kpreflight.rules.selection import Selection

EVERY_OBJECT = "*"
# A kind (`apps/Deployment`), a built-in type wherever it occurs (`core.Probe`), or several.
Subject = str | tuple[str, ...]
# Whether the plain value of an object or a part is so ordinary that a rule has nothing to say.
QuickTest = Callable[[dict[str, Any]], object]

ObjectCheck = TypeVar("ObjectCheck", bound=Callable[[Node], Iterable[Outcome]])
CrossCheck = TypeVar("CrossCheck", bound=Callable[[Resource, Scope], Iterable[Outcome]])
ClusterCheck = TypeVar("ClusterCheck", bound=Callable[[Cluster], Iterable[Outcome]])


class Rule(NamedTuple):
    id: str
    severity: Severity
    check: Callable[..., Any]
    also: tuple[str, ...] = ()  # Other ids that its findings may name.
    unless: QuickTest | None = None


# By stage and subject.
DECLARED: dict[tuple[str, str], list[Rule]] = defaultdict(list)


def _declare(
    stage: str,
    id: str,
    severity: Severity,
    subject: Subject,
    also: tuple[str, ...],
    unless: QuickTest | None = None,
) -> Callable[[Any], Any]:
    def register(check: Callable[..., Any]) -> Any:
        for name in (subject,) if isinstance(subject, str) else subject:
            DECLARED[stage, name].append(Rule(id, severity, check, also, unless))
        return check

    return register


def rule(
    id: str,
    severity: Severity,
    subject: Subject,
    also: tuple[str, ...] = (),
    unless: QuickTest | None = None,
) -> Callable[[ObjectCheck], ObjectCheck]:
    """A check of one object or one part of it. It runs in a worker and sees nothing else."""
    return _declare("object", id, severity, subject, also, unless)


def cross_rule(
    id: str, severity: Severity, subject: Subject, also: tuple[str, ...] = ()
) -> Callable[[CrossCheck], CrossCheck]:
    """A check of each object of a kind against what its unit can see."""
    return _declare("cross", id, severity, subject, also)


def cluster_rule(
    id: str, severity: Severity, subject: Subject, also: tuple[str, ...] = ()
) -> Callable[[ClusterCheck], ClusterCheck]:
    """A check that runs once for each cluster that holds one of these kinds."""
    return _declare("cluster", id, severity, subject, also)


def prepare(family: str, subject: Subject, extract: Callable[[Resource], object]) -> None:
    """Have the workers compute a `summary` of these kinds, so the main process need not."""
    _declare("summary", family, "info", subject, ())(extract)


class Rulebook:
    """The selected rules for each subject."""

    def __init__(self, selection: Selection) -> None:
        self._selection = selection
        self._waiting: dict[str, list[str]] = defaultdict(list)
        self._found: dict[tuple[str, tuple[str, ...]], tuple[Rule, ...]] = {}
        for package in filter(selection.touches, _modules(os.path.dirname(__file__))):
            family = import_module(f"{__package__}.{package}")
            for name in _modules(family.__path__[0]):
                for subject in family.LOAD_FOR.get(name, (EVERY_OBJECT,)):
                    self._waiting[subject].append(f"{family.__name__}.{name}")

    def load(self, subjects: Iterable[str]) -> None:
        for subject in subjects:
            for module in self._waiting.pop(subject, ()):
                import_module(module)

    def load_all(self) -> None:
        self.load(list(self._waiting))

    def rules(self, stage: str, subjects: tuple[str, ...]) -> tuple[Rule, ...]:
        found = self._found.get((stage, subjects))
        if found is None:
            self.load((EVERY_OBJECT, *subjects))
            declared = [rule for name in subjects for rule in DECLARED.get((stage, name), ())]
            selected = {(r.id, r.check): r for r in declared if self._is_wanted(stage, r)}
            found = self._found[stage, subjects] = tuple(selected.values())
        return found

    def _is_wanted(self, stage: str, rule: Rule) -> bool:
        if stage == "summary":
            return self._selection.touches(rule.id)
        return any(id in self._selection for id in (rule.id, *rule.also))


def _modules(folder: str) -> list[str]:
    names = sorted(name for name in os.listdir(folder) if not name.startswith(("_", ".")))
    return [name.removesuffix(".py") for name in names if name.endswith(".py") or "." not in name]
