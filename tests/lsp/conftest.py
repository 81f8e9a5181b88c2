import pytest

from support.editor import running_editor
from support.shop import SHOP


@pytest.fixture
async def editor(project):
    async with running_editor(project.root) as editor:
        yield editor


@pytest.fixture
def shop(project, editor):
    """An editor with every file of a small application open."""
    project.write(SHOP)
    for name in SHOP:
        editor.type(name)
    return editor
