import pytest
import pytest_asyncio

from support.editor import running_editor
from support.shop import SHOP


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def shared_editor(tmp_path_factory):
    """Starting a server takes longer than most tests. To it, each is another repository."""
    folder = tmp_path_factory.mktemp("server")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(folder))
        async with running_editor(folder) as editor:
            yield editor


@pytest_asyncio.fixture(loop_scope="module")
async def editor(project, shared_editor):
    shared_editor.root = project.root
    yield shared_editor
    for name in list(shared_editor.texts):
        shared_editor.close(name)


@pytest_asyncio.fixture(loop_scope="module")
async def shop(project, editor):
    """An editor with every file of a small application open."""
    project.write(SHOP)
    for name in SHOP:
        editor.type(name)
    return editor
