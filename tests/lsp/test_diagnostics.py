from urllib.parse import urlparse
from urllib.request import url2pathname

from lsprotocol import types

from support.project import workload

TOO_MUCH = workload("resources:\n  requests: {memory: 2Gi}\n  limits: {memory: 1Gi}\n")


async def test_a_diagnostic_appears_and_clears_as_the_user_types(editor):
    editor.type("web.yaml", TOO_MUCH)
    (diagnostic,) = await editor.settled("web.yaml")
    assert diagnostic.code == "api/request-exceeds-limit"
    assert diagnostic.severity == types.DiagnosticSeverity.Error
    assert diagnostic.range == types.Range(types.Position(15, 31), types.Position(15, 34))
    assert diagnostic.related_information[0].location.range.start.line == 16
    with open(url2pathname(urlparse(diagnostic.code_description.href).path)) as page:
        assert page.readline() == "# api/request-exceeds-limit\n"

    editor.replace("web.yaml", "2Gi", "1Gi")
    assert await editor.settled("web.yaml") == []
