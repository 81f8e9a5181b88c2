import json
import re
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest

from kpreflight.shipped import shipped_path
from support.installs import (
    application,
    config_map,
    crd,
    deployment,
    helm_release,
    kustomization,
    namespace,
    obj,
    widget,
    write,
)

FLUX = {
    "clusters/prod/sync.yaml": [kustomization("apps", "infra"), kustomization("infra", wait=True)],
    "infra/all.yaml": [helm_release("mesh"), namespace()],
    "apps/all.yaml": [deployment()],
}
ARGO = {
    "argocd/root.yaml": [application("root")],
    "root/apps.yaml": [application("operator", 1), application("config", 0)],
    "operator/all.yaml": [crd()],
    "config/all.yaml": [widget()],
}


def plan(project, files, view):
    run = write(project, files).run("plan", "--format", view)
    assert run.status == 0, run.err
    return run.out


def test_text_lists_installs_in_running_order(project):
    assert plan(project, FLUX, "text").splitlines()[:10] == [
        "folder clusters/prod  in Flux's order",
        "  applies Kustomization/apps and Kustomization/infra",
        "     Kustomization/infra  Flux, infra",
        "       1. definitions: Namespace/shop; waits for it",
        "       2. objects: HelmRelease/mesh; waits for it",
        "          HelmRelease/mesh  Helm, mesh, not rendered",
        "     Kustomization/apps  Flux, apps",
        "       after Kustomization/infra",
        "       applies Deployment/web",
        "",
    ]


def test_text_puts_a_finding_under_its_step_and_names_its_assumption(project):
    text = plan(project, ARGO, "text")
    assert re.search(r"applies Widget/first\n +config/all.yaml:2:\d+: warning\[order/crd-", text)
    assert "Assumes that Argo CD has a health check" in text


@pytest.mark.parametrize("files", [FLUX, ARGO, {"a.yaml": "kind: [\napiVersion: v1"}])
def test_json_follows_its_schema(project, files):
    schema = json.loads(Path(shipped_path("schemas", "plan.schema.json")).read_bytes())
    document = json.loads(plan(project, files, "json"))
    jsonschema.validate(document, schema)
    assert bool(document["findings"]) == (files is not FLUX)


def test_json_links_installs_and_findings(project):
    document = json.loads(plan(project, ARGO, "json"))
    named = {install["name"]: install for install in document["installs"]}
    config, operator, root = (named[f"Application/{n}"] for n in ("config", "operator", "root"))
    assert [step["starts"] for step in root["steps"]] == [[config["id"]], [operator["id"]]]
    assert (config["parent"], config["awaited"]) == (root["id"], True)
    assert [finding["install"] for finding in document["findings"]] == [config["id"]]


def test_mermaid_draws_dependencies_and_findings(project):
    diagram = plan(project, FLUX, "mermaid")
    ids = {name: key for key, name in re.findall(r'(i\d+)\["(\w+)', diagram)}
    assert f"{ids['infra']} --> {ids['apps']}" in diagram
    assert re.search(r"config<br>.*:::warning", plan(project, ARGO, "mermaid"))


def test_names_stay_text(project):
    name = 'x"]\n<b>`%%\x1b'
    files = {"a.yaml": [config_map(name, wave=1), obj("v1/Secret", "plain")]}
    assert "\x1b" not in plan(project, files, "text")
    labels = re.findall(r'\["(.*)"\]', plan(project, files, "mermaid"))
    assert "wave 1<br>ConfigMap/x#34;#93;#10;#60;b#62;#96;#37;#37;#27;" in labels


def test_plain_files_do_not_load_the_model(project):
    write(project, {"a.yaml": [deployment(), config_map()]})
    script = "import sys, kpreflight; kpreflight.check('.'); print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    loaded = {name for name in done.stdout.split() if name.startswith("kpreflight.order.")}
    assert loaded == {"kpreflight.order.marks"}


def test_plan_of_a_folder_shows_its_deployer_and_no_other(project):
    files = {"other/app.yaml": [application("web")], "web/all.yaml": [deployment()]}
    text = write(project, ARGO | files).run("plan", "root").out
    assert "Application/root" in text
    assert "Application/web" not in text
