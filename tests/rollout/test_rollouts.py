"""One valid release, and each way to break it."""

import pytest
from hypothesis import HealthCheck, given, settings

from kpreflight.kube.duration import parse_duration
from kpreflight.rules.rollout._canary import pods_for
from support.variants import REMOVE, changed, garbled, stream

RELEASE = """
stable:
  {apiVersion: v1, kind: Service, metadata: {name: web-stable},
   spec: {selector: {app: web}, ports: [{port: 80}]}}
canary:
  {apiVersion: v1, kind: Service, metadata: {name: web-canary},
   spec: {selector: {app: web, rollouts-pod-template-hash: abc}, ports: [{port: 80}]}}
routes:
  apiVersion: networking.istio.io/v1
  kind: VirtualService
  metadata: {name: web}
  spec:
    http:
      - name: primary
        route: [{destination: {host: web-stable}}, {destination: {host: web-canary}}]
template:
  apiVersion: argoproj.io/v1alpha1
  kind: AnalysisTemplate
  metadata: {name: errors}
  spec:
    args: [{name: service}]
    metrics:
      - name: errors
        interval: 1m
        count: 5
        failureLimit: 1
        successCondition: result[0] < 1
        provider: {prometheus: {query: "errors{job='{{ args.service }}'}"}}
rollout:
  apiVersion: argoproj.io/v1alpha1
  kind: Rollout
  metadata: {name: web}
  spec:
    replicas: 5
    progressDeadlineAbort: true
    selector: {matchLabels: {app: web}}
    template:
      metadata: {labels: {app: web}}
      spec:
        containers: [{name: web, image: "registry.example.com/web:1.0.0"}]
    strategy:
      canary:
        stableService: web-stable
        canaryService: web-canary
        trafficRouting:
          managedRoutes: [{name: testers}]
          istio:
            virtualService: {name: web, routes: [primary]}
        steps:
          - setWeight: 20
          - pause: {duration: 5m}
          - analysis:
              templates: [{templateName: errors}]
              args: [{name: service, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]
          - setHeaderRoute: {name: testers, match: [{headerName: x, headerValue: {prefix: a}}]}
"""
SPEC = "rollout.spec"
CANARY = f"{SPEC}.strategy.canary"
ROUTING, STEPS = f"{CANARY}.trafficRouting", f"{CANARY}.steps"
PICKS, METRIC = f"{ROUTING}.istio.virtualService", "template.spec.metrics.0"
CONTAINER = f"{SPEC}.template.spec.containers.0"
UNROUTED = {ROUTING: REMOVE, f"{STEPS}.3": REMOVE}
BOTH = [{"destination": {"host": "web-stable"}}, {"destination": {"host": "web-canary"}}]
TLS = {"routes.spec.tls": [{"match": [{"port": 443, "sniHosts": ["a", "b"]}], "route": BOTH}]}
BLUE_GREEN = {"activeService": "web-stable", "previewService": "web-canary"}
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"


def an(api_version, kind, name, **spec):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, "spec": spec}


def including(name, *others, **spec):
    templates = [{"templateName": other} for other in others]
    return an("argoproj.io/v1alpha1", "AnalysisTemplate", name, templates=templates, **spec)


def autoscaler(kind):
    target = {"kind": kind, "name": "web"}
    return an("autoscaling/v2", "HorizontalPodAutoscaler", "web", scaleTargetRef=target)


def by_reference(labels):
    template = {"metadata": {"labels": labels}}
    return {
        "workload": an("apps/v1", "Deployment", "web", replicas=0, template=template),
        f"{SPEC}.template": REMOVE,
        f"{SPEC}.workloadRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"},
    }


def app_mesh(targets):
    provider = {"virtualRouter": {"virtualRouterRef": {"name": "web"}}}
    routes = [{"httpRoute": {"action": {"weightedTargets": [{}] * targets}}}]
    return {
        **UNROUTED,
        "mesh": an("appmesh.k8s.aws/v1beta2", "VirtualService", "web", provider=provider),
        "router": an("appmesh.k8s.aws/v1beta2", "VirtualRouter", "web", routes=routes),
        ROUTING: {"appMesh": {"virtualService": {"name": "web"}}},
    }


def behind_alb(port):
    rules = [{"http": {"paths": [{"backend": {"service": {"name": "web-stable", "port": port}}}]}}]
    return {
        **UNROUTED,
        "ingress": an("networking.k8s.io/v1", "Ingress", "web", rules=rules),
        ROUTING: {"alb": {"ingress": "web", "servicePort": 80}},
    }


def behind_gateway(*services):
    rules = [{"backendRefs": [{"name": name} for name in services]}]
    return {
        **UNROUTED,
        "route": an("gateway.networking.k8s.io/v1", "HTTPRoute", "web", rules=rules),
        ROUTING: {"plugins": {"argoproj-labs/gatewayAPI": {"httpRoute": "web"}}},
    }


CASES = [
    ({}, ""),
    ({f"{SPEC}.replicas": -1}, "invalid-spec"),
    ({f"{SPEC}.selector": {}}, "invalid-spec"),
    ({f"{SPEC}.selector": REMOVE}, "invalid-spec"),
    ({f"{SPEC}.selector.matchExpressions": [{"key": "a", "operator": "NotIn"}]}, "invalid-spec"),
    ({f"{SPEC}.template.spec.activeDeadlineSeconds": 5}, "invalid-spec"),
    (by_reference({"app": "web"}), ""),
    (by_reference({"app": "shop"}), "invalid-spec service-selector"),
    ({**by_reference({"app": "web"}), f"{SPEC}.workloadRef.kind": "StatefulSet"}, "invalid-spec"),
    ({**by_reference({"app": "web"}), "hpa": autoscaler("Deployment")}, "workload-still-runs"),
    ({**by_reference({"app": "web"}), "workload.metadata.name": "shop"}, "missing-object"),
    ({CANARY: None}, "invalid-strategy"),
    ({f"{CANARY}.canaryService": "web-stable"}, "invalid-strategy"),
    ({f"{CANARY}.canaryService": REMOVE}, "invalid-strategy"),
    ({f"{CANARY}.antiAffinity": {}}, "invalid-strategy"),
    ({f"{CANARY}.antiAffinity": {PREFERRED: {"weight": 101}}}, "invalid-strategy"),
    ({f"{CANARY}.pingPong": {"pingService": "web-stable"}}, "invalid-strategy"),
    ({f"{CANARY}.pingPong": {"pingService": "web-canary", "pongService": "web-stable"}}, ""),
    ({f"{CANARY}.dynamicStableScale": True}, ""),
    ({**UNROUTED, f"{CANARY}.dynamicStableScale": True}, "invalid-strategy"),
    ({**UNROUTED, f"{CANARY}.dynamicStableScale": False}, ""),
    ({f"{ROUTING}.maxTrafficWeight": 1000}, "invalid-strategy"),
    ({PICKS: REMOVE}, "invalid-strategy"),
    ({f"{SPEC}.strategy": {"blueGreen": BLUE_GREEN}}, "ungated-promotion"),
    ({f"{SPEC}.strategy": {"blueGreen": {"autoPromotionEnabled": False}}}, "invalid-strategy"),
    ({f"{STEPS}.0.pause": {}}, "invalid-step"),
    ({f"{STEPS}.0.setCanaryScale": {"replicas": 1}}, ""),
    ({f"{STEPS}.1.pause.duration": -1}, "invalid-step"),
    ({f"{STEPS}.3.setHeaderRoute.name": "others"}, "invalid-step"),
    ({f"{STEPS}.3.setHeaderRoute.match.0.headerValue.exact": "a"}, "invalid-step"),
    ({STEPS: [{"setWeight": 20}, {"pause": {"duration": 0}}]}, "ungated-weights"),
    ({STEPS: [{"setCanaryScale": {"replicas": 1}}, {"pause": {}}, {"setWeight": 100}]}, ""),
    # One slip is one finding.
    ({STEPS: [{"setWeight": 20}, {"pause": None}]}, "invalid-step"),
    ({STEPS: [{"setWeight": 20}, {"puase": {}}]}, "invalid-field"),
    ({STEPS: REMOVE, f"{CANARY}.Steps": []}, "invalid-field"),
    ({STEPS: REMOVE, f"{SPEC}.strategy.steps": []}, "invalid-field"),
    ({STEPS: REMOVE, f"{SPEC}.steps": []}, "invalid-field"),
    ({STEPS: REMOVE, f"{ROUTING}.steps": []}, "invalid-field"),
    ({STEPS: {"setWeight": 20}}, "invalid-field"),
    (
        {f"{SPEC}.progressDeadlineAbort": REMOVE, f"{CANARY}.progressDeadlineAbort": True},
        "invalid-field",
    ),
    ({STEPS: []}, "no-steps"),
    ({**UNROUTED, f"{SPEC}.replicas": 1}, "coarse-weight"),
    ({**UNROUTED, f"{SPEC}.replicas": 1, "hpa": autoscaler("Rollout")}, ""),
    ({f"{SPEC}.replicas": 1}, ""),
    ({"canary": REMOVE}, "missing-object"),
    ({"canary": REMOVE, "stable": REMOVE, "routes": REMOVE, "template": REMOVE}, ""),
    ({"routes.metadata.name": "shop"}, "missing-object"),
    ({"template.metadata.name": "latency"}, "missing-object"),
    ({f"{STEPS}.2.analysis.templates.0.clusterScope": True}, "missing-object"),
    ({f"{PICKS}.routes": REMOVE}, ""),
    ({f"{PICKS}.routes": REMOVE, "routes.spec.http": [{"route": BOTH}] * 2}, "istio-route"),
    ({f"{PICKS}.routes": REMOVE, "routes.spec.http": [{"name": "testers"}, {"route": BOTH}]}, ""),
    ({"routes.spec": {"hosts": ["web"]}}, "istio-route"),
    ({"routes.spec.tcp": [{"route": BOTH[:1]}]}, "istio-route"),
    ({**TLS, f"{PICKS}.tlsRoutes": [{"port": 443, "sniHosts": ["b", "a"]}]}, ""),
    ({**TLS, f"{PICKS}.tlsRoutes": [{"port": 443, "sniHosts": ["a"]}]}, "istio-route"),
    (behind_alb({"name": "use-annotation"}), ""),
    (behind_alb({"number": 80}), "ingress-backend"),
    (behind_gateway("web-stable", "web-canary"), ""),
    (behind_gateway("web-stable"), "mesh-route"),
    (
        {**by_reference({"app": "web"}), f"{SPEC}.workloadRef.scaleDown": "onSuccess"},
        "ignored-setting",
    ),
    (app_mesh(2), ""),
    (app_mesh(1), "mesh-route"),
    ({f"{STEPS}.2.analysis.args": REMOVE}, "analysis-argument"),
    (
        {f"{STEPS}.2.analysis.args.0.valueFrom.fieldRef.fieldPath": "metadata.labels.a"},
        "analysis-argument",
    ),
    ({"template.spec.templates": [{"templateName": "b"}], "b": including("b", "errors")}, ""),
    (
        {
            "template.spec.templates": [{"templateName": "b"}],
            "b": including("b", args=[{"name": "x"}]),
        },
        "analysis-argument",
    ),
    ({f"{METRIC}.count": "{{args.service}}"}, "endless-analysis"),
    ({f"{METRIC}.count": "{{args.service}}", "template.spec.args.0.value": "3"}, ""),
    ({f"{METRIC}.failureLimit": 6}, "invalid-analysis"),
    ({f"{METRIC}.failureLimit": -1}, "invalid-analysis"),
    ({f"{METRIC}.failureLimit": -1, f"{METRIC}.consecutiveSuccessLimit": 2}, ""),
    ({f"{METRIC}.provider.web": {}}, "invalid-analysis"),
]


@pytest.mark.parametrize(("changes", "rules"), CASES)
def test_release(project, changes, rules):
    project.write({"release.yaml": stream(changed(RELEASE, changes))})
    found = {finding["rule"] for finding in project.findings("--select", "rollout")}
    assert found == {f"rollout/{name}" for name in rules.split()}


def test_templates_that_run_together_must_not_share_a_metric(project):
    objects = changed(RELEASE, {"template.spec.templates": [{"templateName": "more"}]})
    objects["more"] = including("more", metrics=objects["template"]["spec"]["metrics"])
    objects["more"]["spec"]["args"] = [{"name": "service"}]
    (finding,) = project.write({"release.yaml": stream(objects)}).findings()
    assert "both have a metric 'errors'" in finding["message"]


def test_all_faults_are_reported_at_once_and_across_files(project):
    changes = {
        f"{STEPS}.0.setWeight": 101,
        f"{PICKS}.routes.0": "main",
        "stable.spec.selector.a": "b",
    }
    objects = changed(RELEASE, changes)
    project.write({f"{name}.yaml": stream({name: each}) for name, each in objects.items()})
    errors = {
        f["rule"] for f in project.findings("--select", "rollout") if f["severity"] == "error"
    }
    assert errors == {"rollout/invalid-step", "rollout/istio-route", "rollout/service-selector"}


def test_the_real_share_is_named(project):
    changes = {**UNROUTED, f"{SPEC}.replicas": 2, f"{STEPS}.0.setWeight": 10}
    (finding,) = project.write({"release.yaml": stream(changed(RELEASE, changes))}).findings()
    assert "33% of the traffic to the canary: 1 of 3 pods" in finding["message"]


@pytest.mark.parametrize(
    ("changes", "rule"),
    [
        ({f"{CONTAINER}.readinesProbe": {}}, "schema/unknown-field"),
        ({f"{CONTAINER}.resources": {"requests": {"cpu": 2}, "limits": {"cpu": 1}}}, "api/"),
        ({f"{CONTAINER}.args": ["--port 80"]}, "args/"),
        ({f"{CONTAINER}.image": "registry.example.com/Web:1"}, "image/"),
        ({f"{CONTAINER}.securityContext": {"runAsNonRoot": True, "runAsUser": 0}}, "nonroot/"),
    ],
)
def test_the_pod_template_gets_the_built_in_checks(project, changes, rule):
    (finding,) = project.write({"release.yaml": stream(changed(RELEASE, changes))}).findings()
    assert finding["rule"].startswith(rule)


def test_an_experiments_pods_get_them_too(project):
    template = changed(RELEASE, {f"{CONTAINER}.args": ["--port 80"]})["rollout"]["spec"]["template"]
    experiment = an("argoproj.io/v1alpha1", "Experiment", "web", templates=[{"template": template}])
    (finding,) = project.write({"web.yaml": stream({"web": experiment})}).findings()
    assert finding["field"] == "spec.templates[0].template.spec.containers[0].args[0]"


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(garbled(RELEASE))
def test_no_value_crashes_a_rule(project, objects):
    project.write({"release.yaml": stream(objects)})
    run = project.run("check", "--no-cache", "--select", "rollout,hardening")
    assert run.status in (0, 1), run.out + run.err


@pytest.mark.parametrize(
    ("replicas", "weight", "may_surge", "pods"),
    [
        *((1, 1, True, (1, 1)), (1, 99, True, (1, 1)), (2, 10, True, (1, 2))),
        *((4, 10, True, (1, 4)), (10, 15, True, (2, 9)), (3, 90, True, (3, 1))),
        *((1, 10, False, (0, 1)), (4, 10, False, (1, 3))),
    ],
)
def test_pods_for_a_weight(replicas, weight, may_surge, pods):
    assert pods_for(replicas, weight, may_surge) == pods


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        *(("0", 0), ("1h30m", 5400), (".5s", 0.5), ("-2m", -120), ("1500ms", 1.5)),
        *(("", None), ("30", None), ("1d", None), ("5 m", None), ("m", None), ("9999999h", None)),
    ],
)
def test_durations(text, seconds):
    assert parse_duration(text) == seconds


def test_a_crd_replaces_the_built_in_list_of_fields(project):
    spec = {"type": "object", "properties": {"brandNew": {"type": "boolean"}}}
    schema = {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}}
    crd = an(
        *("apiextensions.k8s.io/v1", "CustomResourceDefinition", "rollouts.argoproj.io"),
        group="argoproj.io",
        scope="Namespaced",
        names={"kind": "Rollout", "plural": "rollouts"},
        versions=[{"name": "v1alpha1", "served": True, "storage": True, "schema": schema}],
    )
    rollout = an("argoproj.io/v1alpha1", "Rollout", "web", brandNew=True, stray=1)
    project.write({"crd.yaml": stream({"crd": crd}), "web/web.yaml": stream({"web": rollout})})

    def rules(*options):
        found = project.findings("web", "--select", "schema,rollout/invalid-field", *options)
        return [finding["rule"] for finding in found]

    assert rules() == ["rollout/invalid-field"] * 2
    assert rules("--schema-location", "crd.yaml") == ["schema/unknown-field"]
