"""An Argo CD sync: phases, waves, kinds, names."""

from __future__ import annotations

from collections import defaultdict

from kpreflight.kube.kinds import CRD
from kpreflight.kube.resource import Resource
from kpreflight.kube.selectors import matches
from kpreflight.kube.world import World, defined_kind
from kpreflight.order import SUBSCRIPTION
from kpreflight.order.helm import hooks_of
from kpreflight.order.install import Install, Moment, Rank, Spot, Step
from kpreflight.order.kinds import (
    API_SERVICE,
    ARGO_RANKS,
    CERTIFICATE,
    JOB,
    LONG_RUNNING,
    NAMESPACE,
    POD,
    rank_of,
    spec_of,
)
from kpreflight.order.marks import (
    ARGO_HOOK,
    HOOK_WEIGHT,
    SYNC_OPTIONS,
    WAVE,
    as_integer,
    has_unknown_marks,
    listed_in,
    mark,
    marks,
)
from kpreflight.units.layout import APPLICATION

PHASES = ("PreSync", "Sync", "PostSync")
HOOKS = (*PHASES, "SyncFail", "Skip", "PreDelete", "PostDelete")
HEALTH_CHECK_KEY = "resource.customizations.health.argoproj.io_Application"
SKIP_DRY_RUN = "SkipDryRunOnMissingResource=true"

_FROM_HELM = {
    **dict.fromkeys(("pre-install", "pre-upgrade"), "PreSync"),
    **dict.fromkeys(("post-install", "post-upgrade"), "PostSync"),
    "crd-install": "Sync",
}
# Kinds with a health check. Any other counts as healthy at once.
_AWAITED = frozenset(
    {
        *(*LONG_RUNNING, POD, JOB, CRD, API_SERVICE, CERTIFICATE, "core/PersistentVolumeClaim"),
        *("autoscaling/HorizontalPodAutoscaler", "argoproj.io/Rollout", "bitnami.com/SealedSecret"),
        *("cert-manager.io/Issuer", "cert-manager.io/ClusterIssuer"),
        *("external-secrets.io/ExternalSecret", SUBSCRIPTION),
    }
)
_DEFAULT_RETRIES = 5
_DEFAULT_PLACE = (PHASES.index("Sync"), 0)


class ArgoCD(Install):
    tool = "Argo CD"

    def lay_out(self, resources: list[Resource]) -> None:
        policy = spec_of(self.deployer)["syncPolicy"]
        self._options = [option.text for option in policy["syncOptions"]]
        is_automated = policy["automated"] and policy["automated"].get("enabled") is not False
        self.is_manual = bool(self.deployer) and not is_automated
        limit = (policy.at("retry", "limit").integer or 0) if policy["retry"] else _DEFAULT_RETRIES
        self.retries = "unlimited" if limit < 0 else "bounded" if limit else "none"

        places = {r: place for r in resources if (place := _place_of(r))}
        _hoist(places)
        waves: dict[tuple[int, int], list[Resource]] = defaultdict(list, {_DEFAULT_PLACE: []})
        for resource, place in places.items():
            waves[place].append(resource)
        for (phase, wave), members in sorted(waves.items()):
            is_sync = PHASES[phase] == "Sync"
            step = self.add_step(f"wave {wave}" if is_sync else f"{PHASES[phase]} wave {wave}")
            if (phase, wave) == _DEFAULT_PLACE:
                self.unseen = Spot(step, (ARGO_RANKS["*"], ""), True)
            for resource in sorted(members, key=_rank):
                self.place(resource, step, _rank(resource), _is_awaited(resource))

    def skips_dry_run(self, resource: Resource) -> bool:
        return SKIP_DRY_RUN in (*self._options, *listed_in(resource, SYNC_OPTIONS))

    def kind_lookup(self, resource: Resource) -> tuple[Step, Moment | None]:
        if self.skips_dry_run(resource):
            return super().kind_lookup(resource)
        return self.steps[0], self.start

    def creates_namespace(self, name: str) -> bool:
        destination = spec_of(self.deployer).at("destination", "namespace").text
        return name == destination and "CreateNamespace=true" in self._options


def wave_of(resource: Resource) -> int:
    wave = as_integer(mark(resource, WAVE))
    return (as_integer(mark(resource, HOOK_WEIGHT)) or 0) if wave is None else wave


def phase_of(resource: Resource) -> str | None:
    """The first phase in which a sync applies the object."""
    hooks = listed_in(resource, ARGO_HOOK) or [_FROM_HELM.get(h, h) for h in hooks_of(resource)]
    return next((phase for phase in PHASES if phase in hooks), None) if hooks else "Sync"


def _place_of(resource: Resource) -> tuple[int, int] | None:
    if not marks(resource):
        return _DEFAULT_PLACE
    phase = None if has_unknown_marks(resource) else phase_of(resource)
    return (PHASES.index(phase), wave_of(resource)) if phase else None


def _hoist(places: dict[Resource, tuple[int, int]]) -> None:
    """Namespaces and CRDs move up to their first user."""
    first_use: dict[str | None, tuple[int, int]] = {}
    for resource, place in places.items():
        for key in (resource.gk, resource.namespace):
            first_use[key] = min(place, first_use.get(key, place))
    for resource, place in places.items():
        if resource.gk in (NAMESPACE, CRD):
            key = resource.name if resource.gk == NAMESPACE else defined_kind(resource)[0]
            places[resource] = min(place, first_use.get(key, place))


def _rank(resource: Resource) -> Rank:
    return rank_of(resource.kind, ARGO_RANKS), resource.name


def _is_awaited(resource: Resource) -> bool:
    if resource.gk not in _AWAITED:
        return False
    opt_out = resource.at("metadata", "annotations", "argocd.argoproj.io/ignore-healthcheck")
    return bool(opt_out.raw != "true")


def awaits_applications(world: World) -> bool | None:
    """Whether Argo CD has a health check for Applications. None if its settings are elsewhere."""
    settings = [*world.named("core/ConfigMap", "argocd-cm"), *world.of_kind("argoproj.io/ArgoCD")]
    releases = [u.deployer for u in world.units if u.deployer and u.chart == "argo-cd"]
    for resource in (*settings, *releases):
        text = repr(resource.data)
        is_listed = "resourceHealthChecks" in text and "'kind': 'Application'" in text
        if is_listed or HEALTH_CHECK_KEY in text or f"{APPLICATION}:" in text:
            return True
    return False if settings else None


def rolling_steps(application_set: Resource, children: list[Install]) -> list[list[Install]]:
    """The Applications of each step of a RollingSync. One that matches no step is left out."""
    strategy = spec_of(application_set)["strategy"]
    if strategy["type"].text != "RollingSync":
        return []
    steps: list[list[Install]] = []
    for step in strategy.at("rollingSync", "steps"):
        chosen = {child for child in children if matches(step.mapping, _labels(child))}
        steps.append([child for child in children if child in chosen])
        children = [child for child in children if child not in chosen]
    return [step for step in steps if step]


def _labels(install: Install) -> dict[str, str]:
    labels = install.deployer.at("metadata", "labels").raw if install.deployer else None
    return labels if isinstance(labels, dict) else {}
