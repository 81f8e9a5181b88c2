import pytest

from kpreflight.lsp.relevance import is_worth_analysing, matters_on_disk
from kpreflight.source.texts import Text


@pytest.mark.parametrize(
    ("name", "matters"),
    [
        ("deploy/web.yaml", True),
        ("kpreflight.lock", True),
        (".gitignore", True),
        ("api/Dockerfile.prod", True),
        ("chart/templates/_helpers.tpl", True),
        ("v1.2", True),
        ("build/main.o", False),
        ("server.log", False),
        (".git/index.lock", False),
        ("node_modules/x/package.json", False),
    ],
)
def test_which_changes_on_disk_start_an_analysis(project, name, matters):
    project.write({"chart/Chart.yaml": "", "v1.2/web.yaml": ""})
    assert matters_on_disk(str(project.root / name), is_gone=False) == matters


def test_only_json_that_may_be_a_manifest_or_a_patch_is_analysed(project):
    project.write({"base/kustomization.yaml": ""})
    texts = {
        "package.json": '{"name": "x"}',
        "base/patch.json": '[{"op": "remove"}]',
        "pod.json": '{"apiVersion": "v1", "kind": "Pod"}',
        "values.yaml": "a: 1",
    }
    worth = [
        n for n, text in texts.items() if is_worth_analysing(Text(str(project.root / n), text))
    ]
    assert worth == ["base/patch.json", "pod.json", "values.yaml"]
