"""The small application again: with an overlay, as a chart, and with a custom kind."""

from support.project import patch
from support.shop import INGRESS, SERVICE, SETTINGS, WEB

PATCH = patch("""
    envFrom:
      - secretRef:
          name: login
    resources:
      requests: {memory: 1Gi}
      limits: {memory: 1Gi}
""")
OVERLAY = {
    "base/kustomization.yaml": "resources: [web.yaml, settings.yaml]\n",
    "base/web.yaml": WEB,
    "base/settings.yaml": SETTINGS,
    "prod/kustomization.yaml": "namePrefix: a-\nresources: [../base]\npatches: [path: web.yaml]\n",
    "prod/web.yaml": PATCH,
}
TEMPLATE = (
    "{{- if .Values.public }}\n" + INGRESS.replace("80", "{{ .Values.port }}") + "{{- end }}\n"
)
CHART = {
    "chart/Chart.yaml": "apiVersion: v2\nname: shop\nversion: 1.0.0\n",
    "chart/values.yaml": "public: true\nport: 80\n",
    "chart/templates/ingress.yaml": TEMPLATE,
    "chart/templates/service.yaml": SERVICE,
}
CRD = """\
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: widgets.example.com
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                size: {type: integer, maximum: 9, description: "How big ![it](x) is."}
                shape: {type: string, enum: [round, square]}
"""
WIDGET = "apiVersion: example.com/v1\nkind: Widget\nmetadata:\n  name: one\nspec:\n  size: 3\n"
CUSTOM = {"crds/widget.yaml": CRD, "things/widget.yaml": WIDGET}
