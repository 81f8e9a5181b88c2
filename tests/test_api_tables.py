"""The tables of the `api` family against the schemas, and what their findings say."""

import json
import subprocess
import sys
from collections import defaultdict

import pytest

from kpreflight.config.load import load_settings
from kpreflight.rules.api import LOAD_FOR
from kpreflight.rules.api.tables import TABLES, allowed_values
from kpreflight.rules.registry import Rulebook
from kpreflight.rules.selection import Selection
from kpreflight.schema.builtin import api_of
from kpreflight.schema.gates import GATED_FIELDS
from kpreflight.schema.versions import minors
from support.differential import SEEDS, manifests_in
from support.project import workload


@pytest.fixture(scope="module")
def known_fields():
    Rulebook(Selection(load_settings(isolated=True))).load_all()
    found = defaultdict(set)
    for api in map(api_of, minors()):
        for shape in map(api.named, api.definitions):
            found[shape.subjects[0]].update(shape.field_names)
    return dict(found)


def test_tables_name_types_and_fields_that_exist(known_fields):
    assert TABLES.keys() <= known_fields.keys()
    # One table may serve two types that differ in a field.
    shared = {"reinvocationPolicy", "resourceNames", "name"}
    for name, cells in TABLES.items():
        assert cells.keys() - shared <= known_fields[name], name


def test_every_gate_has_a_table(known_fields):
    assert GATED_FIELDS.keys() <= TABLES.keys()


def test_allowed_values(known_fields):
    assert allowed_values(("core.ServicePort",), "protocol") == ("TCP", "UDP", "SCTP")
    assert "ReadWriteMany" in allowed_values(("core.PersistentVolumeSpec",), "accessModes")
    assert allowed_values(("core.ServicePort",), "name") == ()


def test_modules_are_loaded_before_their_types_are_met():
    """Each type that a module declares lies in one that the module waits for."""
    code = (
        "import importlib, json, sys\n"
        "from kpreflight.rules.registry import DECLARED\n"
        "from kpreflight.rules.api import tables\n"
        "owners, declare = [], tables.declare\n"
        "def spy(subject, *rest, **named):\n"
        "    owners.append((sys._getframe(2).f_globals['__name__'], subject))\n"
        "    declare(subject, *rest, **named)\n"
        "tables.declare = spy\n"
        "for name in sys.argv[1:]: importlib.import_module('kpreflight.rules.api.' + name)\n"
        "print(json.dumps(owners))"
    )
    run = subprocess.run([sys.executable, "-c", code, *LOAD_FOR], capture_output=True, check=True)
    owner = {subject: module.rpartition(".")[2] for module, subject in json.loads(run.stdout)}
    assert len(owner) > 100

    def walk(shape, met, above):
        met = met | set(shape.subjects)
        if shape.subjects and shape.subjects[0] in owner:
            assert met & set(LOAD_FOR[owner[shape.subjects[0]]]), (shape.subjects[0], above[0].name)
        steps = [0] if shape.form in ("list", "map") else shape.field_names
        for step in steps:
            if step != "status" and (child := shape.child(step)) not in above:
                walk(child, met, (*above, child))

    api = api_of(minors()[-1])
    for (api_version, kind), name in api.kinds.items():
        if not kind.endswith("List"):
            group = api_version.rpartition("/")[0] or "core"
            walk(api.named(name), {f"{group}/{kind}"}, (api.named(name),))


def messages(project, text):
    return [f["message"] for f in project.write({"a.yaml": text}).findings("--select", "api")]


@pytest.mark.parametrize(
    ("fragment", "expected"),
    [
        (
            "imagePullPolicy: Sometimes",
            "`imagePullPolicy` 'Sometimes' must be 'Always', 'IfNotPresent' or 'Never'",
        ),
        ("ports: [{containerPort: 0}]", "`containerPort` must be from 1 to 65535, not 0"),
        ("ports: [{name: http}]", "`containerPort` is required in `ports[0]`"),
        (
            "name: my_app",
            "`name` 'my_app' must not contain '_' (use lower-case letters, digits and '-')",
        ),
        ("livenessProbe: {}", "`livenessProbe` needs `exec`, `httpGet`, `tcpSocket` or `grpc`"),
        (
            "securityContext: {seccompProfile: {type: Localhost}}",
            "`localhostProfile` is required in `seccompProfile` when `type` is 'Localhost'",
        ),
        # The profile would be wrong for any other type, but the type is the root cause.
        (
            "securityContext: {seccompProfile: {type: localhost, localhostProfile: a}}",
            "`type` 'localhost' must be 'RuntimeDefault', 'Localhost' or 'Unconfined'",
        ),
    ],
)
def test_one_mistake_gives_one_plain_message(project, fragment, expected):
    assert messages(project, workload(fragment)) == [expected]


def test_secret_values_stay_out_of_messages(project):
    text = """
        apiVersion: v1
        kind: Secret
        metadata: {name: pull}
        type: kubernetes.io/dockerconfigjson
        stringData: {.dockerconfigjson: hunter2}
        ---
        apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingWebhookConfiguration
        metadata: {name: guard}
        webhooks:
          - name: guard.example.com
            sideEffects: None
            admissionReviewVersions: [v1]
            clientConfig: {url: "https://admin:hunter2@example.com"}
    """
    found = messages(project, text)
    assert len(found) == 2
    assert "hunter2" not in str(found)


def test_metadata_of_a_custom_resource_is_checked(project):
    text = """
        apiVersion: example.com/v1
        kind: Widget
        metadata: {name: My_Widget, labels: {size: very large}, finalizers: [no-domain]}
    """
    rules = [f["rule"] for f in project.write({"a.yaml": text}).findings("--select", "api")]
    assert rules == ["api/invalid-name", "api/invalid-label"]


ROLLOUT = "apiVersion: argoproj.io/v1alpha1\nkind: Rollout\nmetadata: {name: web}\nspec:\n"


def test_embedded_pod_template_gets_warnings(project):
    text = ROLLOUT + "  template: {spec: {containers: [{name: Web, image: 'web:1'}]}}"
    [finding] = project.write({"a.yaml": text}).findings("--select", "api")
    assert (finding["rule"], finding["severity"]) == ("api/invalid-name", "warning")


@pytest.mark.parametrize("template", ["{metadata: {labels: {a: b}}}", "{spec: {containers: []}}"])
def test_rollout_with_a_workload_reference_needs_no_containers(project, template):
    text = ROLLOUT + f"  workloadRef: {{kind: Deployment, name: web}}\n  template: {template}"
    assert messages(project, text) == []


def test_deployment_in_a_cluster_service_version_is_checked(project):
    spec = next(each["spec"] for each in manifests_in(SEEDS) if each["kind"] == "ReplicaSet")
    deployments = [{"name": "web", "spec": {**spec, "selector": {"matchLabels": {"app": "api"}}}}]
    csv = {
        "apiVersion": "operators.coreos.com/v1alpha1",
        "kind": "ClusterServiceVersion",
        "metadata": {"name": "web.v1.0.0"},
        "spec": {"install": {"spec": {"deployments": deployments}}},
    }
    assert messages(project, json.dumps(csv)) == [
        "the selector wants 'app: api', but the pods have 'web'"
    ]


@pytest.mark.parametrize(("volume", "is_missing"), [("webhook-cert", False), ("cert", True)])
def test_an_operator_may_mount_the_volumes_that_olm_adds(project, volume, is_missing):
    container = {"name": "a", "image": "a:1", "volumeMounts": [{"name": volume, "mountPath": "/a"}]}
    deployment = {"name": "a", "spec": {"template": {"spec": {"containers": [container]}}}}
    operator = {
        "apiVersion": "operators.coreos.com/v1alpha1",
        "kind": "ClusterServiceVersion",
        "metadata": {"name": "a"},
        "spec": {"install": {"spec": {"deployments": [deployment]}}},
    }
    found = messages(project, json.dumps(operator))
    assert (f"the pod has no volume named '{volume}'" in found) == is_missing
