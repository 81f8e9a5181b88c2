"""Pod Security verdicts, held to a real API server on generated pods."""

import json
import random
from collections import Counter

import pytest

from support.apiserver import running_server

PREFIX = "pod-security.kubernetes.io/"
VERSIONS = ("latest", "v1.99", *(f"v1.{n}" for n in (7, 8, 18, 19, 22, 23, 24, 25, 27, 29, 31, 33)))
POLICIES = [(level, version) for level in ("baseline", "restricted") for version in VERSIONS]
SECCOMP = "seccomp.security.alpha.kubernetes.io/"
SHARED = {
    "runAsNonRoot": (True, False, None),
    "runAsUser": (0, 1000),
    "seccompProfile": (
        *(None, {"type": "Unconfined"}, {"type": "RuntimeDefault"}),
        {"type": "Localhost", "localhostProfile": "p"},
    ),
    "appArmorProfile": ({"type": "Unconfined"}, {"type": "RuntimeDefault"}),
    "seLinuxOptions": (
        *({"type": name} for name in ("container_t", "container_engine_t", "spc_t")),
        *({"user": "u"}, {"role": "r"}, {"level": "s0"}),
    ),
}
SYSCTLS = ("tcp_syncookies", "ip_local_reserved_ports", "tcp_fin_timeout", "tcp_rmem", "ip_forward")
VOLUMES = (
    *({}, {"emptyDir": {}}, {"hostPath": {"path": "/"}}, {"csi": {"driver": "d"}}),
    *({"nfs": {"server": "s", "path": "/"}}, {"secret": {"secretName": "s"}}),
)
CHOICES = {
    "metadata": {
        "annotations": (
            *(
                {"container.apparmor.security.beta.kubernetes.io/a": value}
                for value in ("unconfined", "localhost/p")
            ),
            *({f"{SECCOMP}pod": "unconfined"}, {f"container.{SECCOMP}a": "unconfined"}),
        )
    },
    "pod": {
        **dict.fromkeys(("hostNetwork", "hostPID", "hostIPC", "hostUsers"), (True, False)),
        "volumes": [[{"name": "v", **volume}] for volume in VOLUMES],
        "os": ({"name": "linux"},),
    },
    "pod context": {
        **SHARED,
        "sysctls": [[{"name": f"net.ipv4.{n}", "value": "1"}] for n in SYSCTLS],
    },
    "container": {
        "ports": [[{"containerPort": 80, "hostPort": port}] for port in (0, 80)],
        "livenessProbe": [{"tcpSocket": {"port": 80, "host": host}} for host in ("", "h")],
        "lifecycle": ({"preStop": {"httpGet": {"port": 80, "host": "h"}}},),
    },
    "container context": {
        **SHARED,
        "privileged": (True, False),
        "allowPrivilegeEscalation": (True, None),
        "procMount": ("Default", "Unmasked"),
        "capabilities": (
            *(None, {"drop": ["all"]}, {"drop": ["NET_RAW"]}),
            *(
                {"drop": ["ALL"], "add": [name]}
                for name in ("NET_BIND_SERVICE", "CHOWN", "NET_RAW", "CAP_KILL")
            ),
        ),
    },
}
CHANGES = [
    (part, field, value)
    for part, fields in CHOICES.items()
    for field, values in fields.items()
    for value in values
]


def pod(number, namespace, changes, pick):
    """A pod that meets every level, with some changes."""
    is_windows = pick.random() < 0.1
    safe = {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}
    shared = {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}}
    if is_windows:
        safe, shared = {}, {"runAsNonRoot": True}
    own, inherited = pick.choice([(shared, {}), ({}, shared)])
    main, init = ({"name": name, "image": "a:1", "securityContext": safe | own} for name in "ab")
    spec = {
        "securityContext": dict(inherited),
        "containers": [main],
        "initContainers": [init | {"restartPolicy": "Always"}],
        **({"os": {"name": "windows"}} if is_windows else {}),
    }
    metadata = {"name": f"p{number}", "namespace": namespace}
    for part, field, value in changes:
        container = pick.choice([main, *spec["initContainers"]])
        holder = {"metadata": metadata, "pod": spec, "container": container}[part.split()[0]]
        (holder["securityContext"] if "context" in part else holder)[field] = value
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}


def namespace(name, labels):
    labels = {PREFIX + key: value for key, value in labels.items()}
    return {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": labels}}


@pytest.fixture(scope="module")
def server():
    with running_server(admission=("PodSecurity",)) as running:
        yield running


def refused_by_us(project, objects, rule):
    project.write({f"{number}.json": json.dumps(each) for number, each in enumerate(objects)})
    findings = project.findings("--select", rule, "--kubernetes-version", "1.34")
    return {finding["resource"].partition("/")[2] for finding in findings}


def test_verdicts_on_pods(project, server):
    pick = random.Random(0)
    spaces = [
        namespace(f"n{number}", {"enforce": level, "enforce-version": version})
        for number, (level, version) in enumerate(POLICIES)
    ]
    assert all(server.create(each).ok for each in spaces)
    # Each change alone under each policy, and then some together.
    cases = [(space, [change]) for space in spaces for change in CHANGES]
    cases += [(pick.choice(spaces), pick.sample(CHANGES, 3)) for _ in range(400)]
    pods = [
        pod(n, space["metadata"]["name"], changes, pick) for n, (space, changes) in enumerate(cases)
    ]
    ours = refused_by_us(project, spaces + pods, "nonroot/pod-security")
    statuses = Counter()
    for each in pods:
        reply = server.dry_run(each)
        statuses[reply.status] += 1
        # An invalid pod (422) never reaches the admission check.
        if reply.status != 422:
            assert (each["metadata"]["name"] in ours) == (not reply.ok), (each, reply.message)
    assert statuses.keys() <= {201, 403, 422}
    assert min(statuses[201], statuses[403]) > len(pods) / 3, statuses


def test_verdicts_on_labels(project, server):
    labels = [
        {key: value}
        for key in ("enforce", "warn", "audit-version", "enforce-version", "enforced", "level")
        for value in ("baseline", "Restricted", "", "latest", "v1.30", "1.30", "v1.030", "v1.30.1")
    ]
    spaces = [namespace(f"l{number}", each) for number, each in enumerate(labels)]
    theirs = {each["metadata"]["name"] for each in spaces if not server.dry_run(each).ok}
    assert refused_by_us(project, spaces, "nonroot/pod-security-label") == theirs
    assert len(theirs) < len(spaces)
