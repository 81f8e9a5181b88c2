"""One valid Canary, and each way to break it."""

import pytest
from hypothesis import HealthCheck, given, settings

from support.variants import REMOVE, changed, garbled, stream

RELEASE = """
workload:
  apiVersion: apps/v1
  kind: Deployment
  metadata: {name: web, namespace: shop}
  spec:
    selector: {matchLabels: {app: web}}
    template:
      metadata: {labels: {app: web}}
      spec:
        containers:
          - name: web
            image: registry.example.com/web:1.0.0
            ports: [{name: http, containerPort: 8080}]
autoscaler:
  apiVersion: autoscaling/v2
  kind: HorizontalPodAutoscaler
  metadata: {name: web, namespace: shop}
  spec: {maxReplicas: 4, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}
ingress:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: web, namespace: shop}
  spec:
    rules:
      - http:
          paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]
template:
  apiVersion: flagger.app/v1beta1
  kind: MetricTemplate
  metadata: {name: latency, namespace: flagger}
  spec: {query: "latency{direction='{{ variables.direction }}'}"}
canary:
  apiVersion: flagger.app/v1beta1
  kind: Canary
  metadata: {name: web, namespace: shop}
  spec:
    provider: nginx
    targetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
    autoscalerRef: {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, name: web}
    ingressRef: {apiVersion: networking.k8s.io/v1, kind: Ingress, name: web}
    service: {port: 80, targetPort: http}
    analysis:
      interval: 1m
      maxWeight: 50
      stepWeight: 10
      metrics:
        - {name: request-success-rate, thresholdRange: {min: 99}}
        - name: latency
          templateRef: {name: latency, namespace: flagger}
          templateVariables: {direction: inbound}
          thresholdRange: {min: 0, max: 500}
"""
SPEC = "canary.spec"
ANALYSIS = f"{SPEC}.analysis"
METRICS = f"{ANALYSIS}.metrics"


def test_what_flagger_generates_is_not_missing(project):
    assert project.write({"release.yaml": stream(changed(RELEASE, {}))}).findings() == []


@pytest.mark.parametrize(
    ("changes", "rule"),
    [
        ({f"{SPEC}.targetRef.name": "shop", f"{SPEC}.service.name": "web"}, "missing-object"),
        ({f"{SPEC}.targetRef.kind": "DaemonSet"}, "missing-object"),
        ({f"{METRICS}.1.templateRef.namespace": REMOVE}, "missing-object"),
        ({f"{SPEC}.autoscalerRef.name": "web-hpa"}, "missing-object"),
        ({f"{SPEC}.autoscalerRef": REMOVE}, "flagger-target"),
        ({"autoscaler.spec.scaleTargetRef.name": "web-primary"}, "flagger-target"),
        ({f"{SPEC}.service.targetPort": "web"}, "flagger-target"),
        ({f"{SPEC}.service.name": "shop"}, "ingress-backend"),
        ({f"{SPEC}.provider": "gatewayapi:v1"}, "flagger-invalid"),
        ({f"{SPEC}.provider": "knative"}, "flagger-invalid"),
        ({f"{SPEC}.provider": "kubernetes"}, "flagger-steps"),
        ({f"{ANALYSIS}.iterations": 10}, "flagger-steps"),
        ({f"{ANALYSIS}.interval": "60"}, "flagger-steps"),
        ({f"{ANALYSIS}.maxWeight": 5}, "flagger-steps"),
        ({f"{ANALYSIS}.maxWeight": 150}, "flagger-steps"),
        ({f"{ANALYSIS}.stepWeight": REMOVE, f"{ANALYSIS}.stepWeights": [20, 10]}, "flagger-steps"),
        ({f"{ANALYSIS}.stepWeight": REMOVE, f"{SPEC}.stepWeight": 10}, "invalid-field"),
        ({f"{METRICS}.0.thresholdRange": {"max": 99}}, "flagger-metric"),
        ({f"{METRICS}.1.thresholdRange.min": 501}, "flagger-metric"),
        ({f"{METRICS}.1.templateVariables": REMOVE}, "flagger-metric"),
    ],
)
def test_fault(project, changes, rule):
    project.write({"release.yaml": stream(changed(RELEASE, changes))})
    assert [f["rule"] for f in project.findings("--select", "rollout")] == [f"rollout/{rule}"]


@pytest.mark.parametrize(
    ("setting", "changes", "count"),
    [
        ("canary-max-first-weight = 10", {}, 0),
        ("canary-max-first-weight = 9", {}, 1),
        ("canary-require-gate = true", {}, 0),
        ("canary-require-gate = true", {f"{SPEC}.skipAnalysis": True}, 1),
    ],
)
def test_minimum(project, setting, changes, count):
    project.write({"kpreflight.toml": setting, "release.yaml": stream(changed(RELEASE, changes))})
    assert [f["rule"] for f in project.findings()] == ["rollout/minimum-canary"] * count


@settings(max_examples=100, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(garbled(RELEASE))
def test_no_value_crashes_a_rule(project, objects):
    project.write({"release.yaml": stream(objects)})
    run = project.run("check", "--no-cache", "--select", "rollout,hardening")
    assert run.status in (0, 1), run.out + run.err
