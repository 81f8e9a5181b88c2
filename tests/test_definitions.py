"""The definitions, parsed one by one, are those of the whole file."""

import json
from pathlib import Path

import pytest

from kpreflight.schema.definitions import KINDS_KEY, Definitions
from kpreflight.schema.versions import definitions_path, minors


@pytest.mark.parametrize("minor", minors())
def test_agrees_with_the_whole_file(minor):
    whole = json.loads(Path(definitions_path(minor)).read_bytes())["$defs"]
    definitions = Definitions(minor)
    assert dict(definitions) == whole
    assert definitions.kinds() == {
        (f"{each['group']}/{each['version']}".removeprefix("/"), each["kind"]): name
        for name, schema in whole.items()
        for each in schema.get(KINDS_KEY, ())
        if "metadata" in schema.get("properties", ())
    }
