import pytest

from support.editor import running_editor


@pytest.fixture
async def editor(project):
    async with running_editor(project.root) as editor:
        yield editor
