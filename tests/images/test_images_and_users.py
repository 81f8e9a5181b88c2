"""The `image` and `nonroot` families. The pages hold the usual cases; these are the edges."""

import copy
import json

import pytest
import yaml

from support.project import workload

WEB = "registry.example.com/web:1.0.0"
DIGEST = f"sha256:{'a' * 64}"
ARCH = "kubernetes.io/arch"


def verdicts(project, *options):
    findings = project.findings("--select", "image,nonroot", *options)
    return [f"{finding['severity']} {finding['rule'].partition('/')[2]}" for finding in findings]


def with_facts(project, **facts):
    return project.write({"kpreflight.lock": json.dumps({"version": 1, "images": {WEB: facts}})})


def application(metadata="", policy="{}"):
    return f"""
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {{name: web, namespace: argocd, {metadata}}}
        spec:
          project: default
          source: {{repoURL: https://git.example.com/shop.git, path: app}}
          destination: {{server: https://kubernetes.default.svc, namespace: shop}}
          syncPolicy: {policy}
        """


@pytest.mark.parametrize(
    ("image", "loose", "deployed"),
    [
        ("example.com/a:${TAG}", None, "error placeholder"),
        ("ko://example.com/cmd/a", None, "error placeholder"),
        ("gcr.io/PROJECT_ID/a:1", "warning placeholder", "error placeholder"),
        ("example.com/a:IMAGE_TAG", "warning placeholder", "warning placeholder"),
        ("example.com/a:__TAG__", None, "error placeholder"),
        ("your-registry/a:1", "warning placeholder", "warning placeholder"),
        ("yourls/yourls:1", None, None),
        ("controller:latest", None, "warning placeholder"),
        ("frontend", None, None),
        ("frontend:latest", None, "warning moving-tag"),
        ("auto", None, None),
        (" ", None, None),
        (f"{WEB} ", "error invalid-reference", "error invalid-reference"),
        ("busybox", "info moving-tag", "info moving-tag"),
        ("example.com/a:1.2-SNAPSHOT", "warning stale-tag", "warning stale-tag"),
        ("example.com/a:stable-alpine", "warning stale-tag", "warning stale-tag"),
        ("example.com/a:stable-2.14.10", None, None),
        ("example.com/a:1.0.0-beta", None, None),
        ("example.com/a:RELEASE.2024-01-01T00-00-00Z", None, None),
        (f"example.com/a:latest@{DIGEST}", None, None),
        (f"[2001:db8::1]:5000/a@{DIGEST}", "warning ip-registry", "warning ip-registry"),
        ("[::1]:5000/a:1", None, None),
        ("gcr.io/example.com/project/a:1", None, None),
    ],
)
def test_references(project, image, loose, deployed):
    project.write({"app/web.yaml": workload(f"image: {json.dumps(image)}")})
    assert verdicts(project) == ([loose] if loose else [])
    assert verdicts(project.write({"argo.yaml": application()})) == ([deployed] if deployed else [])


def test_what_a_pipeline_may_replace_is_not_checked(uses):
    gaps = uses("example.com/a:${TAG}", "frontend").report()["summary"]["not_checked"]
    assert sorted(item for gap in gaps for item in gap["items"]) == [
        "example.com/a:${TAG}",
        "frontend",
    ]


def test_a_tag_that_an_updater_replaces_may_move(project):
    watched = "annotations: {argocd-image-updater.argoproj.io/image-list: w=example.com/web}"
    files = {"app/web.yaml": workload("image: example.com/web"), "argo.yaml": application(watched)}
    assert verdicts(project.write(files)) == []


@pytest.mark.parametrize(
    ("written", "mended"),
    [
        (f"a/b:{DIGEST}", f"a/b@{DIGEST}"),
        ("a/B:V1", "a/b:V1"),
        ("a/b: 1", "a/b:1"),
        ("'a/b:1'", "a/b:1"),
    ],
)
def test_an_invalid_reference_is_mended(uses, written, mended):
    project = uses(written)
    assert project.run("check", "--fix", "--unsafe-fixes").status == 0
    assert f'"{mended}"' in (project.root / "pod.json").read_text()


def test_a_password_in_a_reference_is_not_shown(uses):
    run = uses("ada:hunter2@example.com/a:1", "ada:hunter2@example.com/a:${TAG}").run("check")
    assert "invalid-reference" in run.out
    assert (
        "hunter2"
        not in run.out + uses("ada:hunter2@a.com/a:$T").run("check", "--format", "json").out
    )


@pytest.mark.parametrize(
    ("ref", "polling", "expected"),
    [
        ("a:latest", None, ["warning moving-tag"]),
        ("a:latest", 5, []),
        ("a-bundle:1", None, ["warning not-runnable"]),
    ],
)
def test_cluster_catalogs(project, ref, polling, expected):
    image = {"ref": f"example.com/{ref}", "pollIntervalMinutes": polling}
    catalog = {"apiVersion": "olm.operatorframework.io/v1", "kind": "ClusterCatalog"}
    catalog |= {"metadata": {"name": "a"}, "spec": {"source": {"type": "Image", "image": image}}}
    assert verdicts(project.write({"catalog.json": json.dumps(catalog)})) == expected


def test_a_bundle_is_one_finding_unless_it_is_unpacked(uses):
    labels = {"operators.operatorframework.io.bundle.mediatype.v1": "registry+v1"}
    project = uses(WEB, securityContext={"runAsNonRoot": True})
    with_facts(project, user="", entrypoint=[], command=[], labels=labels)
    assert [rule for rule, _, _ in project.places()] == ["image/not-runnable"]
    helper = {"command": ["/util/cp"], "volumeMounts": [{"name": "u", "mountPath": "/util"}]}
    assert verdicts(uses(WEB, container=helper)) == []


def test_an_image_volume_may_be_an_artifact_but_must_exist(uses):
    project = uses("example.com/a:1", volumes=[{"name": "v", "image": {"reference": WEB}}])
    assert verdicts(with_facts(project, artifact="application/x-model")) == []
    assert verdicts(with_facts(project, missing="manifest")) == ["error not-found"]
    assert verdicts(with_facts(project, missing="repository")) == ["warning not-found"]


def affinity(*terms):
    terms = [{"matchExpressions": [{"key": k, "operator": o, "values": v}]} for k, o, v in terms]
    required = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}
    return {"affinity": {"nodeAffinity": required}}


@pytest.mark.parametrize(
    ("platforms", "spec", "severity"),
    [
        (["linux/amd64"], {}, None),
        (["linux/arm64"], {}, "info"),
        (["linux/arm/v7"], {"nodeSelector": {ARCH: "arm64"}}, None),
        (["linux/arm64"], {"nodeSelector": {f"beta.{ARCH}": "amd64", "disk": "ssd"}}, "error"),
        (["linux/amd64"], {"os": {"name": "windows"}}, "error"),
        (["windows/amd64"], {"nodeSelector": {"kubernetes.io/os": "linux"}}, "error"),
        (["linux/amd64"], affinity((ARCH, "NotIn", ["amd64"])), "error"),
        (["linux/amd64"], affinity((ARCH, "In", ["amd64", "arm64"])), "warning"),
        (["windows/amd64"], {}, "warning"),
        (["windows/amd64"], {"nodeSelector": {"pool": "win"}}, "info"),
        (["linux/amd64"], affinity((ARCH, "In", ["arm64"]), ("disk", "In", ["ssd"])), None),
    ],
)
def test_platforms(uses, platforms, spec, severity):
    expected = [f"{severity} no-platform"] if severity else []
    assert verdicts(with_facts(uses(WEB, **spec), platforms=platforms)) == expected


def test_the_nodes_of_a_cluster_decide_platforms(uses, tmp_path):
    labels = [
        {ARCH: name, "kubernetes.io/os": "linux", "pool": name} for name in ("amd64", "arm64")
    ]
    nodes = [
        {"apiVersion": "v1", "kind": "Node", "metadata": {"name": each["pool"], "labels": each}}
        for each in labels
    ]
    (tmp_path / "state.yaml").write_text(yaml.safe_dump_all(nodes))
    for selector, expected in (
        ({}, ["warning"]),
        ({"pool": "arm64"}, ["error"]),
        ({"pool": "amd64"}, []),
    ):
        project = with_facts(uses(WEB, nodeSelector=selector), platforms=["linux/amd64"])
        found = verdicts(project, "--cluster-state", tmp_path / "state.yaml")
        assert found == [f"{severity} no-platform" for severity in expected]


@pytest.mark.parametrize(
    ("user", "rule"),
    [
        *((user, "root-image") for user in ("", ":100", "0", "00", "0:100", "root")),
        *(
            (user, "unverifiable-user")
            for user in ("app:1000", "-1", "2147483648", "1_0", "9" * 5000)
        ),
        *((user, None) for user in ("1000", "1000:0", "+7", "65532:nonroot")),
    ],
    ids=lambda value: str(value)[:12],
)
def test_the_user_of_an_image(uses, user, rule):
    project = with_facts(uses(WEB, securityContext={"runAsNonRoot": True}), user=user)
    assert verdicts(project) == ([f"error {rule}"] if rule else [])


@pytest.mark.parametrize(
    ("pod", "container", "rule"),
    [
        ({"runAsUser": 0}, {"runAsNonRoot": True}, "root-user"),
        ({"runAsUser": 0, "runAsNonRoot": True}, {"runAsUser": 1}, None),
        ({"runAsNonRoot": True}, {"runAsNonRoot": False}, None),
        ({"runAsUser": 1}, {"runAsNonRoot": True}, None),
        ({"runAsNonRoot": False}, {"runAsNonRoot": True}, "root-image"),
        ({"runAsNonRoot": True, "runAsUser": "1000"}, {}, None),
    ],
)
def test_each_field_is_inherited_by_itself(uses, pod, container, rule):
    project = uses(WEB, securityContext=pod, container={"securityContext": container})
    assert verdicts(with_facts(project, user="")) == ([f"error {rule}"] if rule else [])


@pytest.mark.parametrize(
    ("user", "name", "rule"),
    [
        ("", None, None),
        ("ContainerUser", "ContainerAdministrator", "root-user"),
        ("ContainerAdministrator", None, "root-image"),
        ("ContainerAdministrator", "ContainerUser", None),
    ],
)
def test_windows(uses, user, name, rule):
    context = {"runAsNonRoot": True, "runAsUser": 0, "windowsOptions": {"runAsUserName": name}}
    project = uses(WEB, securityContext=context, nodeSelector={"kubernetes.io/os": "windows"})
    with_facts(project, user=user, platforms=["windows/amd64"])
    assert verdicts(project) == ([f"error {rule}"] if rule else [])


def test_an_unknown_user_is_not_checked_only_where_it_decides(uses):
    def gaps(**context):
        return uses(WEB, securityContext=context).report()["summary"]["not_checked"]

    assert [gap["items"] for gap in gaps(runAsNonRoot=True)] == [[WEB]]
    assert gaps(runAsNonRoot=True, runAsUser=1) == gaps() == []


def namespace(level):
    labels = {"pod-security.kubernetes.io/enforce": level}
    return json.dumps(
        {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop", "labels": labels}}
    )


IN_SHOP = workload("name: web").replace("metadata:\n", "metadata:\n  namespace: shop\n", 1)
OMISSIONS = 4


def test_where_the_level_of_a_namespace_comes_from(project, tmp_path):
    refused = ["error pod-security"] * OMISSIONS
    assert verdicts(project.write({"app/web.yaml": IN_SHOP})) == []
    (tmp_path / "state.json").write_text(namespace("restricted"))
    assert verdicts(project, "--cluster-state", tmp_path / "state.json") == refused
    policy = (
        "{managedNamespaceMetadata: {labels: {pod-security.kubernetes.io/enforce: restricted}}}"
    )
    assert verdicts(project.write({"argo.yaml": application(policy=policy)})) == refused
    assert verdicts(project.write({"app/namespace.json": namespace("privileged")})) == []


def test_the_most_lenient_candidate_counts(project):
    project.write({"web.yaml": IN_SHOP, "a/ns.json": namespace("restricted")})
    assert len(verdicts(project)) == OMISSIONS
    assert verdicts(project.write({"b/ns.json": namespace("baseline")})) == []


def test_omissions_may_be_filled_in_or_fixed(project):
    project.write({"web.yaml": IN_SHOP, "ns.json": namespace("restricted")})
    assign = "apiVersion: mutations.gatekeeper.sh/v1\nkind: Assign\nmetadata: {name: a}"
    assert set(verdicts(project.write({"assign.yaml": assign}))) == {"warning pod-security"}
    assert verdicts(project.write({"kpreflight.toml": "openshift = true"})) == []
    assert project.run("check", "--isolated", "--fix", "--unsafe-fixes").status == 0


FULL = yaml.safe_load(
    workload(f"""
    securityContext: {{runAsNonRoot: true, sysctls: [{{name: a}}]}}
    os: {{name: linux}}
    nodeSelector: {{a: b}}
    affinity: {json.dumps(affinity((ARCH, "In", ["arm64"]))["affinity"])}
    volumes: [{{name: v, image: {{reference: a}}}}]
    containers:
      - name: a
        image: {WEB}
        args: [-v, $(A), sh, -c, a, b]
        env: [{{name: B, value: $(B)}}]
        envFrom: [{{configMapRef: {{name: c}}}}]
        ports: [{{hostPort: 1}}]
        volumeMounts: [{{subPathExpr: $(A)}}]
        startupProbe: {{exec: {{command: [bash, $B]}}}}
        livenessProbe: {{httpGet: {{httpHeaders: [{{value: $(B)}}]}}}}
        securityContext: {{capabilities: {{drop: [a], add: [b]}}, windowsOptions: {{}}}}
    """)
)


def paths_in(value, path=()):
    children = (
        value.items() if type(value) is dict else enumerate(value) if type(value) is list else ()
    )
    return [path, *(each for key, child in children for each in paths_in(child, (*path, key)))]


@pytest.mark.parametrize("junk", [None, "$x", [None]], ids=str)
@pytest.mark.parametrize(
    "kind",
    [
        ("apps/v1", "Deployment"),
        ("apps/v1beta1", "Deployment"),
        ("argoproj.io/v1alpha1", "Rollout"),
    ],
    ids=str,
)
def test_no_value_of_the_wrong_type_crashes_a_rule(project, kind, junk):
    objects = []
    for path in paths_in(FULL["spec"], ("spec",)):
        holder = data = copy.deepcopy(FULL) | dict(zip(("apiVersion", "kind"), kind, strict=True))
        data["metadata"] = {"name": f"web-{len(objects)}", "namespace": "shop"}
        for step in path[:-1]:
            holder = holder[step]
        holder[path[-1]] = junk
        objects.append(json.dumps(data))
    with_facts(project, user="app", platforms=["linux/amd64"], entrypoint=[], command=[])
    project.write(
        {"ns.json": namespace("restricted"), "all.yaml": "---\n" + "\n---\n".join(objects)}
    )
    run = project.run("check", "--select", "args,image,nonroot", "--format", "concise")
    assert run.status in (0, 1), [line for line in run.out.splitlines() if "crashed" in line]


def test_a_route_shows_that_openshift_assigns_the_uid(uses):
    project = with_facts(uses(WEB, securityContext={"runAsNonRoot": True}), user="")
    assert verdicts(project) == ["error root-image"]
    folder = next(project.root.rglob("*.json")).parent
    route = {"apiVersion": "route.openshift.io/v1", "kind": "Route", "metadata": {"name": "web"}}
    (folder / "route.yaml").write_text(json.dumps(route))
    assert verdicts(project) == []
    assert "OpenShift" in json.dumps(project.report()["summary"]["not_checked"])


@pytest.mark.parametrize(
    ("facts", "found"),
    [
        ({"entrypoint": ["/manager"]}, ["warning not-runnable"]),
        ({"entrypoint": ["/bin/opm"]}, []),
        ({"entrypoint": []}, []),
    ],
)
def test_a_catalog_source_needs_a_catalog(project, facts, found):
    source = {"apiVersion": "operators.coreos.com/v1alpha1", "kind": "CatalogSource"}
    source |= {"metadata": {"name": "web"}, "spec": {"sourceType": "grpc", "image": WEB}}
    assert verdicts(with_facts(project.write({"a.yaml": json.dumps(source)}), **facts)) == found


def test_a_catalog_is_no_operator(project):
    pod = {"spec": {"containers": [{"name": "manager", "image": WEB}]}}
    install = {"spec": {"deployments": [{"name": "manager", "spec": {"template": pod}}]}}
    csv = {"apiVersion": "operators.coreos.com/v1alpha1", "kind": "ClusterServiceVersion"}
    csv |= {"metadata": {"name": "web.v1"}, "spec": {"install": install}}
    labels = {"operators.operatorframework.io.index.configs.v1": "/configs"}
    with_facts(project.write({"a.yaml": json.dumps(csv)}), labels=labels)
    assert verdicts(project) == ["warning not-runnable"]
