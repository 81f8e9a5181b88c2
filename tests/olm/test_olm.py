"""A valid bundle, catalog and installation, and each way to break them."""

import json

import pytest
from hypothesis import HealthCheck, given, settings

from support.variants import REMOVE, changed, garbled, stream

BUNDLE = """
annotations:
  annotations:
    operators.operatorframework.io.bundle.mediatype.v1: registry+v1
    operators.operatorframework.io.bundle.manifests.v1: manifests/
    operators.operatorframework.io.bundle.metadata.v1: metadata/
    operators.operatorframework.io.bundle.package.v1: db
    operators.operatorframework.io.bundle.channels.v1: stable
crd:
  apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: databases.example.com}
  spec:
    group: example.com
    scope: Namespaced
    names: {kind: Database, plural: databases}
    versions:
      - name: v1
        served: true
        storage: true
        schema:
          openAPIV3Schema:
            type: object
            properties: {size: {type: integer}}
csv:
  apiVersion: operators.coreos.com/v1alpha1
  kind: ClusterServiceVersion
  metadata:
    name: db.v1.2.0
    namespace: placeholder
    annotations:
      alm-examples: '[{"apiVersion": "example.com/v1", "kind": "Database", "size": 3}]'
  spec:
    displayName: Database
    version: 1.2.0
    replaces: db.v1.1.0
    minKubeVersion: 1.25.0
    installModes: [{type: AllNamespaces, supported: true}, {type: OwnNamespace, supported: false}]
    customresourcedefinitions:
      owned: [{name: databases.example.com, kind: Database, version: v1}]
    relatedImages: [{name: db, image: "registry.example.com/db:16.1"}]
    webhookdefinitions:
      - type: ConversionWebhook
        generateName: cdb.example.com
        deploymentName: db
        targetPort: 9443
        admissionReviewVersions: [v1]
        sideEffects: None
        conversionCRDs: [databases.example.com]
    install:
      strategy: deployment
      spec:
        permissions: [{serviceAccountName: db, rules: [{resources: [pods], verbs: [get]}]}]
        deployments:
          - name: db
            spec:
              selector: {matchLabels: {app: db}}
              template:
                metadata: {labels: {app: db}}
                spec:
                  serviceAccountName: db
                  containers:
                    - name: manager
                      image: registry.example.com/db-operator:1.2.0
                      env: [{name: RELATED_IMAGE_DB, value: "registry.example.com/db:16.1"}]
                      ports: [{name: webhook-server, containerPort: 9443}]
"""
CATALOG = """
package: {schema: olm.package, name: db, defaultChannel: stable}
channel:
  schema: olm.channel
  package: db
  name: stable
  entries: [{name: db.v1.1.0}, {name: db.v1.2.0, replaces: db.v1.1.0, skipRange: <1.2.0}]
old:
  {schema: olm.bundle, package: db, name: db.v1.1.0,
   properties: [{type: olm.package, value: {packageName: db, version: 1.1.0}}]}
new:
  {schema: olm.bundle, package: db, name: db.v1.2.0,
   properties: [{type: olm.package, value: {packageName: db, version: 1.2.0}}]}
"""
INSTALLATION = """
namespace: {apiVersion: v1, kind: Namespace, metadata: {name: db}}
group:
  {apiVersion: operators.coreos.com/v1, kind: OperatorGroup, metadata: {name: db, namespace: db},
   spec: {}}
source:
  apiVersion: operators.coreos.com/v1alpha1
  kind: CatalogSource
  metadata: {name: in-house, namespace: db}
  spec:
    sourceType: grpc
    image: registry.example.com/catalog:1.2.0
    updateStrategy: {registryPoll: {interval: 45m}}
subscription:
  apiVersion: operators.coreos.com/v1alpha1
  kind: Subscription
  metadata: {name: db, namespace: db}
  spec: {name: db, channel: stable, startingCSV: db.v1.1.0, source: in-house, sourceNamespace: db}
"""
EVERYTHING = BUNDLE + CATALOG + INSTALLATION
FILES = {
    "bundle/metadata/annotations.yaml": "annotations",
    "bundle/manifests/objects.yaml": "crd csv extra",
    "catalog/db/catalog.yaml": "package channel old new",
    "deploy/db.yaml": "namespace group source subscription",
}
SPEC, EXAMPLES = "csv.spec", "csv.metadata.annotations.alm-examples"
POD = f"{SPEC}.install.spec.deployments.0.spec.template.spec"
WEBHOOK = f"{SPEC}.webhookdefinitions.0"
ACCOUNT = {
    "apiVersion": "v1",
    "kind": "ServiceAccount",
    "metadata": {"name": "db", "namespace": "x"},
}


def write(project, objects):
    for path, names in FILES.items():
        project.write({path: stream({n: objects[n] for n in names.split() if n in objects})})
    return project


def write_bundle(project, folder, changes):
    objects = changed(BUNDLE, changes)
    annotations = {"annotations": objects.pop("annotations")}
    project.write({f"{folder}/metadata/annotations.yaml": stream(annotations)})
    project.write({f"{folder}/manifests/objects.yaml": stream(objects)})


def example(**fields):
    return json.dumps([{"apiVersion": "example.com/v1", "kind": "Database", **fields}])


def test_no_rule_objects_to_the_valid_set(project):
    report = write(project, changed(EVERYTHING, {})).report()
    assert report["findings"] == []
    assert report["summary"]["resources"] == 6


@pytest.mark.parametrize(
    ("changes", "rules"),
    [
        ({f"{SPEC}.version": "v1.2"}, ""),
        ({f"{SPEC}.version": "latest"}, "invalid-csv"),
        ({f"{SPEC}.version": 1.2}, "invalid-field"),
        ({f"{SPEC}.maintainers": "us"}, "invalid-field"),
        ({f"{SPEC}.categories": ["Database"]}, ""),
        ({f"{SPEC}.replaces": REMOVE, f"{SPEC}.replace": "db.v1.1.0"}, "invalid-field"),
        ({f"{SPEC}.replaces": "db.v2.0.0"}, "upgrade-path"),
        ({f"{SPEC}.minKubeVersion": "1.99.0"}, "invalid-csv"),
        ({f"{SPEC}.installModes": REMOVE}, "install-modes"),
        ({f"{SPEC}.installModes.0.supported": False}, "install-modes"),
        ({f"{SPEC}.installModes.1.type": "AllNamespaces"}, "install-modes"),
        ({f"{SPEC}.installModes.1.supported": True}, "invalid-webhook"),
        ({f"{WEBHOOK}.targetPort": REMOVE}, "invalid-webhook"),
        ({f"{WEBHOOK}.targetPort": REMOVE, f"{WEBHOOK}.containerPort": 9443}, ""),
        ({f"{WEBHOOK}.sideEffects": REMOVE}, "invalid-webhook"),
        ({f"{WEBHOOK}.conversionCRDs.0": "backups.example.com"}, "invalid-webhook"),
        ({"crd": REMOVE}, "owned-crd"),
        ({"crd.spec.names.kind": "DB"}, "owned-crd"),
        ({"crd.spec.versions.0.served": False, EXAMPLES: ""}, "owned-crd"),
        ({f"{SPEC}.customresourcedefinitions": {}, EXAMPLES: "[]", WEBHOOK: REMOVE}, "owned-crd"),
        ({EXAMPLES: "[{,}]"}, "invalid-example"),
        ({EXAMPLES: "{}"}, "invalid-example"),
        ({EXAMPLES: "[" * 100_000}, "invalid-example"),
        ({EXAMPLES: example(size="3")}, "invalid-example"),
        ({f"{POD}.serviceAccountName": "manager"}, "service-account"),
        ({f"{POD}.serviceAccountName": REMOVE}, "service-account"),
        ({"extra": ACCOUNT}, "service-account"),
        ({"extra": ACCOUNT, f"{SPEC}.install.spec.permissions": []}, ""),
        ({"group.spec.targetNamespaces": ["db"]}, "install-modes"),
        ({"group.spec.selector": {"matchLabels": {"a": "b"}}}, ""),
        ({"group.spec.targetNamespaces": [""]}, "operator-group"),
        ({"group": REMOVE}, "operator-group"),
        ({"group": REMOVE, "namespace": REMOVE}, ""),
        ({"group.metadata.namespace": "shop", "namespace": REMOVE}, "operator-group"),
        ({"subscription.spec.source": "ours"}, "missing-catalog"),
        ({"subscription.spec.sourceNamespace": "olm"}, "missing-catalog"),
        ({"subscription.spec.source": "redhat-operators"}, "missing-catalog"),
        ({"subscription.spec.sourceNamespace": REMOVE}, "invalid-subscription"),
        ({"subscription.spec.startingCSV": "db.v1.0.0"}, "missing-channel"),
        ({"source.spec.image": f"registry.example.com/c@sha256:{'0' * 64}"}, "catalog-polling"),
        ({"source.spec.sourceType": "image"}, "invalid-catalog-source"),
        ({"channel.entries.0.replaces": "db.v1.2.0"}, "invalid-channel"),
        ({"channel.entries.1.skipRange": ">=1.0.0, <1.2.0"}, "invalid-channel"),
        ({"channel.entries.1": REMOVE}, "invalid-package"),
        ({"new.properties.0.value.packageName": "cache"}, "invalid-package"),
        ({"new.properties": []}, "invalid-package"),
        ({"new": {"schema": "olm.bundle", "package": "db", "image": "a/b:1"}}, ""),
    ],
)
def test_fault(project, changes, rules):
    findings = write(project, changed(EVERYTHING, changes)).findings("--select", "olm")
    assert [f["rule"] for f in findings] == [f"olm/{name}" for name in rules.split()]


@pytest.mark.parametrize(
    ("entries", "words"),
    [
        ([("c", "b", []), ("b", "a", []), ("a", "b", [])], "closes a cycle"),
        ([("c", None, ["b"]), ("b", "a", []), ("a", None, [])], "'a' is stranded"),
        ([], "no entries"),
    ],
)
def test_upgrade_graph(project, entries, words):
    keys = ("name", "replaces", "skips")
    entries = [dict(zip(keys, entry, strict=True)) for entry in entries]
    channel = {"schema": "olm.channel", "package": "db", "name": "stable", "entries": entries}
    (finding,) = project.write({"catalog.json": json.dumps(channel)}).findings()
    assert words in finding["message"]


def test_catalogs_side_by_side_are_not_mixed(project):
    whole, lacking = changed(CATALOG, {}), changed(CATALOG, {"new": REMOVE})
    for folder, objects in (("v4.17", whole), ("v4.18", lacking)):
        package = {"package": objects.pop("package")}
        project.write({f"{folder}/db/package.yaml": stream(package)})
        project.write({f"{folder}/db/parts/all.yaml": stream(objects)})
    assert [place[:2] for place in project.places()] == [
        ("olm/invalid-package", "v4.18/db/parts/all.yaml")
    ]


@pytest.mark.parametrize(
    ("name", "replaces", "words"),
    [
        ("1.3.0", "db.v1.2.0", None),
        ("1.3.0", "db.v0.9.0", None),
        ("1.3.0", "db.v1.2.5", "no other bundle is named"),
        ("1.3.0", "db.1.2.0", "no other bundle is named"),
        ("1.2.0", "db.v1.1.0", "also named"),
    ],
)
def test_bundles_side_by_side(project, name, replaces, words):
    def version(number, older):
        names = {"csv.metadata.name": f"db.v{number}", f"{SPEC}.replaces": older}
        return {**names, f"{SPEC}.version": number}

    write_bundle(project, "db/1.1.0", version("1.1.0", "db.v1.0.0"))
    write_bundle(project, "db/1.2.0", {})
    write_bundle(project, "db/1.3.0", version(name, replaces))
    messages = [finding["message"] for finding in project.findings()]
    assert [words in message for message in messages] == ([True] if words else [])


def test_a_bundle_cannot_borrow_another_versions_crd(project):
    write_bundle(project, "old", {})
    write_bundle(project, "new", {"crd": REMOVE})
    assert [place[:2] for place in project.places()] == [
        ("olm/owned-crd", "new/manifests/objects.yaml")
    ]


def test_one_manual_subscription_holds_back_the_others(project):
    approval = "subscription.spec.installPlanApproval"
    objects = changed(INSTALLATION, {approval: "Automatic"})
    other = {approval: "Manual", "subscription.metadata.name": "a", "subscription.spec.name": "a"}
    objects["other"] = changed(INSTALLATION, other)["subscription"]
    (finding,) = project.write({"db.yaml": stream(objects)}).findings()
    assert "wait for approval" in finding["message"]


def test_a_placeholder_namespace_needs_no_group(project):
    objects = changed(BUNDLE + INSTALLATION, {"annotations": REMOVE, "subscription": REMOVE})
    assert project.write({"all.yaml": stream(objects)}).findings("--select", "olm") == []


def test_the_cluster_state_proves_a_second_group(project):
    objects = changed(INSTALLATION, {})
    state = changed(INSTALLATION, {"group.metadata.name": "other"})
    project.write({"deploy/db.yaml": stream(objects), "state.yaml": stream(state)})
    (finding,) = project.findings("deploy", "--cluster-state", "state.yaml")
    assert (finding["rule"], finding["severity"]) == ("olm/operator-group", "error")


@pytest.mark.parametrize(
    ("changes", "rule"),
    [
        ({f"{POD}.containers.0.comand": []}, "schema/unknown-field"),
        ({f"{SPEC}.install.spec.deployments.0.spec.selector.matchLabels.app": "x"}, "api/"),
        ({f"{POD}.containers.0.args": ["--port 80"]}, "args/"),
        ({f"{POD}.containers.0.image": "registry.example.com/db-bundle:1.2.0"}, "image/"),
        ({f"{POD}.securityContext": {"runAsNonRoot": True, "runAsUser": 0}}, "nonroot/"),
    ],
)
def test_the_deployments_get_the_built_in_checks(project, changes, rule):
    (finding,) = write(project, changed(EVERYTHING, changes)).findings()
    assert finding["rule"].startswith(rule)


@settings(max_examples=200, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(garbled(EVERYTHING))
def test_no_value_crashes_a_rule(project, objects):
    run = write(project, objects).run("check", "--no-cache", "--select", "olm,hardening")
    assert run.status in (0, 1), run.out + run.err
