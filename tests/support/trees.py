"""Small pieces of repositories: a base, a chart, an Application, a Flux Kustomization."""

import json
import subprocess

from kpreflight.config.load import load_settings
from kpreflight.engine.loader import Loader
from kpreflight.engine.run import survey
from kpreflight.source.files import Files
from support.project import patch, workload

TOO_MUCH = "api/request-exceeds-limit"
FAILED = "input/build-failed"
SOUND = workload("resources:\n  limits: {memory: 512Mi}\n")
FAULTY = workload("resources:\n  limits: {memory: 512Mi}\n  requests: {memory: 1Gi}\n")
PATCH = patch("resources:\n  requests: {memory: 1Gi}\n")
BASE = {"base/kustomization.yaml": "resources: [web.yaml]\n", "base/web.yaml": SOUND}
URL = "https://git.example.com/team/deploy.git"
TEMPLATE = workload(
    "resources:\n  limits: {memory: 512Mi}\n  requests:\n    memory: {{ .Values.memory }}\n"
)


def config_map(name, **data):
    return manifest("v1", "ConfigMap", name, data=data)


def manifest(api_version, kind, name, namespace=None, **fields):
    metadata = {"name": name, **({"namespace": namespace} if namespace else {})}
    body = {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}
    return "".join(f"{key}: {json.dumps(value)}\n" for key, value in body.items())


def chart(folder, template=TEMPLATE, values="memory: 256Mi\n", metadata=""):
    name = folder.rpartition("/")[2]
    return {
        f"{folder}/Chart.yaml": f"apiVersion: v2\nname: {name}\nversion: 1.0.0\n{metadata}",
        f"{folder}/values.yaml": values,
        f"{folder}/templates/main.yaml": template,
    }


def application(name, path=None, server="https://kubernetes.default.svc", **source):
    source = {"repoURL": URL, **({"path": path} if path else {}), **source}
    spec = {"source": source, "destination": {"server": server, "namespace": name}}
    return manifest("argoproj.io/v1alpha1", "Application", name, "argocd", spec=spec)


def flux_kustomization(name, path, **spec):
    spec = {"path": path, "sourceRef": {"kind": "GitRepository", "name": "flux-system"}, **spec}
    kind = "kustomize.toolkit.fluxcd.io/v1", "Kustomization"
    return manifest(*kind, name, "flux-system", spec=spec)


def units(*paths, overlay=None, **settings):
    loader = Loader(load_settings(**settings), Files(overlay))
    return survey(paths or ["."], loader)[1].units


def objects(*paths, **options):
    return [resource for unit in units(*paths, **options) for resource in unit.resources]


def unchecked(project, *arguments):
    """The summary's gaps, as one text."""
    return json.dumps(project.report(*arguments)["summary"]["not_checked"])


def line_of(project, path, text):
    lines = (project.root / path).read_text().split("\n")
    return next(number for number, line in enumerate(lines, 1) if text in line)


def commit(folder):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    for step in (["init", "-q"], ["add", "-A"], [*identity, "commit", "-qm", "state"]):
        subprocess.run(["git", *step], cwd=folder, check=True)
