"""Built-in kinds, against a real API server. `compare_with_server.py` is the long form."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kpreflight.schema.versions import minors
from kpreflight.source.paths import spell
from support.apiserver import apiserver  # noqa: F401
from support.differential import MINOR, SEEDS, compare, manifests_in, mutator, own_findings
from support.mutations import DELETE, Mutation

MANIFESTS = manifests_in(SEEDS)
MUTATOR = mutator(MINOR, MANIFESTS)
# Refusals that have no rule; docs/api-server.md lists them.
KNOWN_MISSES = (
    r"compilation failed|must evaluate to|metadata\.generation|must be `spec\.version"
    r"|max/min = -|only divisor's values|supplementalGroups: Forbidden|forZones\[1\]\.name"
)


def seed(kind, name):
    return next(m for m in MANIFESTS if (m["kind"], m["metadata"].get("name")) == (kind, name))


def edited(target, edits):
    """`target` is `Kind/name`, and each key of `edits` a path with `/` between its steps."""
    manifest = seed(*target.split("/"))
    for path, value in edits.items():
        steps = tuple(int(step) if step.isdigit() else step for step in path.split("/"))
        manifest = Mutation(steps, value).applied(manifest)
    return manifest


def test_both_accept_every_seed(apiserver):  # noqa: F811
    assert {compare(apiserver, manifest, MINOR) for manifest in MANIFESTS} == {("accepted", "")}


@settings(max_examples=max(1000, settings.default.max_examples))
@given(st.randoms(use_true_random=True))
def test_verdicts_on_mutants_agree(apiserver, chance):  # noqa: F811
    manifest, edits = MUTATOR.mutant(chance)
    outcome, reason = compare(apiserver, manifest, MINOR)
    assert outcome != "false", (manifest["kind"], edits, reason)
    assert outcome != "missed" or re.search(KNOWN_MISSES, reason), (manifest["kind"], edits, reason)


POD, WEB = "spec/template/spec", "spec/containers/0"
MOUNTS, SECCOMP = f"{POD}/containers/0/volumeMounts", "seccomp.security.alpha.kubernetes.io/pod"
UDP = {"protocol": "UDP", "nodePort": 30080}
# Where the schema, the documentation or a first guess is wrong about the server.
ACCEPTED = [
    ("LimitRange/sizes", {"metadata/name": DELETE}),
    ("Lease/leader", {"metadata/finalizers": ["no-domain"]}),
    ("RoleBinding/reader", {"roleRef/apiGroup": DELETE}),
    ("ClusterRole/health", {"metadata/namespace": "Ignored"}),
    ("NetworkPolicy/web", {"spec/podSelector": DELETE}),
    ("StatefulSet/db", {"spec/serviceName": DELETE}),
    ("Service/web", {"spec/ports/0/targetPort": 0}),
    ("Service/web", {"spec/externalIPs": ["010.0.0.1"]}),
    ("Service/edge", {"spec/ports/0/nodePort": 80}),
    ("Service/edge", {"spec/loadBalancerSourceRanges": [" 192.0.2.0/24 "]}),
    ("Pod/containers", {f"{WEB}/restartPolicy": "Dropped"}),
    ("Pod/containers", {f"{WEB}/resources": {"requests": {"cpu": "2u"}, "limits": {"cpu": "1u"}}}),
    ("Deployment/web", {f"{POD}/containers/0/image": " web:1"}),
    ("VolumeAttributesClass/gold", {"parameters/iops": ""}),
    ("CronJob/backup", {"spec/schedule": "@every 1h30m"}),
    ("CronJob/backup", {"spec/schedule": "0 0 ? * SUN"}),
    ("Job/migrate", {"spec/completionMode": "Indexed"}),
    ("ReplicationController/web", {"spec/selector": DELETE}),
    ("StatefulSet/db", {f"{POD}/hostname": "Overwritten"}),
    ("StatefulSet/db", {f"{POD}/volumes": [{"name": "data", "hostPath": {}}]}),
    ("Secret/site", {"data/tls.crt": [1, 2]}),
    ("Role/shop:reader", {"metadata": {"generateName": "Any:"}}),
    ("Pod/security", {"metadata/annotations": {SECCOMP: "localhost/profiles/web.json"}}),
]
REFUSED = [
    ("Deployment/web", {"spec/selector": {}}),
    ("Deployment/web", {"spec/strategy/rollingUpdate/maxSurge": "0%"}),
    ("Deployment/web", {"spec/progressDeadlineSeconds": DELETE, "spec/minReadySeconds": 600}),
    ("DaemonSet/agent", {"spec/updateStrategy/rollingUpdate": {"maxSurge": 1}}),
    ("ConfigMap/settings", {"metadata/finalizers": ["no-domain"]}),
    ("ConfigMap/settings", {"data/level": "\u00e9" * 9 + "x" * (2**20 - 15)}),
    ("ConfigMap/settings", {"metadata/annotations": {"a": "x" * 2**18}}),
    ("Secret/site", {"data/tls.crt": "AAAA" * 2**19}),
    ("CSIDriver/disks.example.com", {"metadata/name": "Disks"}),
    ("Lease/leader", {"spec/renewTime": "2024-01-31T12:00:00Z"}),
    ("StorageClass/fast", {"allowedTopologies": [{}]}),
    ("Service/edge", {"spec/healthCheckNodePort": 65536}),
    ("Pod/containers", {f"{WEB}/image": " web:1"}),
    ("Pod/containers", {f"{WEB}/lifecycle/preStop/sleep/seconds": 21}),
    ("Pod/resources", {"spec/resources/requests/cpu": "800m"}),
    ("Job/migrate", {"spec/completionMode": "Indexed", "spec/parallelism": 2}),
    ("Job/migrate", {"spec/completionMode": "Indexed", "metadata/name": "x" * 62}),
    ("CronJob/backup", {"spec/schedule": "TZ=UTC 0 0 * * *"}),
    ("CronJob/backup", {"spec/timeZone": "Local"}),
    ("CronJob/backup", {"metadata": {"generateName": "x" * 48}}),
    ("StatefulSet/db", {"spec/volumeClaimTemplates/0/metadata": {}, MOUNTS: DELETE}),
    ("Service/web", {"spec/ipFamilies": ["IPv4", "IPv6"]}),
    ("Pod/security", {"metadata/annotations": {SECCOMP: "unconfined"}}),
    ("Secret/pull", {"stringData/.dockerconfigjson": '{"a": NaN}'}),
    ("Secret/pull", {"stringData/.dockerconfigjson": "[" * 20_000}),
]


@pytest.mark.parametrize(
    ("verdict", "target", "edits"),
    [("accepted", *case) for case in ACCEPTED] + [("refused", *case) for case in REFUSED],
    ids=lambda value: "+".join(value) if isinstance(value, dict) else value,
)
def test_surprising_verdict(apiserver, verdict, target, edits):  # noqa: F811
    assert compare(apiserver, edited(target, edits), MINOR)[0] == verdict


@pytest.mark.parametrize(
    ("edits", "rules"),
    [
        ({"spec/ports/0/nodePort": 80}, ["api/node-port-range"]),
        ({"spec/ports/1/nodePort": 31000}, ["api/duplicate"]),
        ({"spec/ports/1": {"name": "b", "port": 81, **UDP}}, ["api/duplicate"]),
        ({"spec/ports/1": {"name": "b", "port": 80, **UDP}}, []),
    ],
)
def test_node_ports_against_a_real_create(apiserver, edits, rules):  # noqa: F811
    service = edited("Service/edge", edits)
    is_created = apiserver.create(service).ok
    apiserver.delete(service)
    assert [finding.rule for finding in own_findings(service, MINOR)] == rules
    assert is_created == (not rules)


@pytest.mark.parametrize(
    ("target", "edits", "refused_in"),
    [
        ("Service/web", {"metadata/name": "1st"}, range(25, 36)),
        ("Service/web", {"spec/externalIPs": ["010.0.0.1"]}, range(36, 99)),
        ("StatefulSet/db", {"metadata/name": "db.main"}, range(27, 99)),
        ("StatefulSet/db", {f"{POD}/containers/0/name": "Db"}, range(34, 99)),
        ("ReplicaSet/web", {f"{POD}/containers/0/env": [{"name": "a:b"}]}, range(25, 32)),
        ("ReplicaSet/web", {f"{POD}/dnsConfig": {"searches": ["_a.b"]}}, range(25, 33)),
        ("DaemonSet/agent", {f"{POD}/hostUsers": False, f"{POD}/hostPID": True}, range(33, 99)),
        (
            "StatefulSet/db",
            {"spec/updateStrategy/rollingUpdate/maxUnavailable": 0},
            range(37, 99),
        ),
    ],
)
def test_validation_follows_the_version(target, edits, refused_in):
    def is_refused(minor):
        return any(f.severity == "error" for f in own_findings(edited(target, edits), minor))

    assert list(filter(is_refused, minors())) == [m for m in minors() if m in refused_in]


@settings(max_examples=300)
@given(st.randoms(use_true_random=True))
def test_no_rule_crashes_in_any_version(chance):
    manifest, _ = MUTATOR.mutant(chance)
    findings = own_findings(manifest, chance.choice(minors()))
    assert not [f.message for f in findings if f.rule == "input/internal-error"]


@pytest.mark.parametrize("manifest", MANIFESTS, ids=lambda manifest: manifest["kind"])
def test_value_set_at_deploy_time_is_never_a_finding(manifest):
    places = [path for path, _, shape, value in MUTATOR.places(manifest) if value is not None]
    for path in places:
        unknown = Mutation(path, "${VALUE}").applied(manifest)
        errors = [f for f in own_findings(unknown, MINOR, variables=True) if f.severity == "error"]
        assert not errors, (spell(path), errors[0].message)


@pytest.mark.parametrize("manifest", MANIFESTS, ids=lambda manifest: manifest["kind"])
def test_wrong_type_is_reported_once(manifest):
    for path, _, shape, value in MUTATOR.places(manifest):
        if value is not None and shape.form != "any":
            wrong = Mutation(path, [[1]] if shape.form != "list" else True).applied(manifest)
            errors = [f.rule for f in own_findings(wrong, MINOR) if f.severity == "error"]
            assert errors == ["schema/type"], spell(path)
