import json

from support.editor import in_shared_loop
from support.project import workload
from support.shop import TOO_MUCH

pytestmark = in_shared_loop


async def test_a_field_shows_its_documentation(editor):
    text = await editor.hover("web.yaml", workload("readiness‸Probe: {}\n"))
    assert text.endswith("container-probes")
    assert "**readinessProbe** Probe\n\nPeriodic probe of container service readiness" in text
    kind = await editor.hover("web.yaml", workload("").replace("Deployment", "Deploy‸ment"))
    assert "Deployment enables declarative updates" in kind
    template = workload("{{- with .Values.x }}\nt‸ty: {{ .tty }}\n{{- end }}\n")
    assert "allocate a TTY" in await editor.hover("web.yaml", template)


async def test_a_finding_shows_its_rule(editor):
    text = await editor.hover("web.yaml", TOO_MUCH.replace("2Gi", "2‸Gi"))
    assert text.startswith("**api/request-exceeds-limit**: A container asks for more")
    assert "The API server rejects the workload" in text
    comment = "# kpreflight: ignore[api/request-‸exceeds-limit]\n" + TOO_MUCH
    assert "A container asks for more" in await editor.hover("web.yaml", comment)


async def test_other_yaml_shows_nothing(editor):
    assert await editor.hover("ci.yaml", "jobs:\n  na‸me: build\n") is None
    kustomization = "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kusto‸mization\n"
    assert await editor.hover("kustomization.yaml", kustomization) is None


async def test_a_kind_without_a_schema_says_so(editor):
    text = "apiVersion: example.com/v1\nkind: Wid‸get\nmetadata:\n  name: one\nspec: {}\n"
    assert "its fields are not checked" in await editor.hover("widget.yaml", text)
    await editor.settled("widget.yaml")
    assert any("without a schema" in log.message for log in editor.client.log_messages)


async def test_an_image_shows_its_locked_facts_as_they_change(editor, project):
    text = workload("securityContext: {runAsNonRoot: true, runAsGroup: 1}\n")
    editor.type("web.yaml", text)
    for user, codes in (("[root](x)", ["nonroot/unverifiable-user"]), ("1000", [])):
        lock = {"version": 1, "images": {"registry.example.com/web:1.0.0": {"user": user}}}
        project.write({"kpreflight.lock": json.dumps(lock)})
        editor.saw_on_disk("kpreflight.lock")
        assert await editor.codes("web.yaml") == codes
        facts = await editor.hover("web.yaml", text.replace("web:1", "web‸:1"))
        assert "- user: " + user.replace("[root]", r"\[root\]") in facts
