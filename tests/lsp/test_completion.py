from support.editor import in_shared_loop
from support.project import workload
from support.shop import INGRESS, SERVICE, WEB

pytestmark = in_shared_loop

POD = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: one\nspec:\n  containers:\n    - name: one\n"


async def accept(editor, text, label):
    item = (await editor.complete("new.yaml", text))[label]
    editor.apply("new.yaml", [item.text_edit, *(item.additional_text_edits or ())])
    return editor.texts["new.yaml"]


async def test_kinds_and_versions(editor):
    assert list(await editor.complete("new.yaml", "‸")) == ["apiVersion", "kind", "metadata"]
    assert list(await editor.complete("new.yaml", POD + "---\nkind: Job\na‸")) == [
        "apiVersion",
        "metadata",
    ]
    kinds = await editor.complete("new.yaml", "apiVersion: batch/v1\nkind: ‸\n")
    assert list(kinds) == ["CronJob", "Job"]
    assert list(await editor.complete("new.yaml", "apiVersion: ap‸\nkind: Deployment")) == [
        "apps/v1"
    ]
    assert await accept(editor, "kind: Stat‸\n", "StatefulSet") == (
        "apiVersion: apps/v1\nkind: StatefulSet\n"
    )


async def test_fields_in_incomplete_yaml(editor):
    for text in (
        POD + "      imagePu‸",
        POD + "      ‸\n      image: x\n",
        POD + "      comm\n      ‸\n",
        POD + "      args: [a, b\n      env: []\n      ‸\n      image: 'x\n",
        POD + "      {{- if .Values.x }}\n      image: {{ .Values.image }}\n      ‸\n",
        "broken: [\n---\n" + POD.replace("\n", "\r\n") + "      ima‸\r\n",
        POD.replace("- name: one\n", "- {name: one, ‸\n"),
        "apiVersion: v1\nkind: List\nitems:\n- apiVersion: v1\n  kind: Pod\n  spec:\n"
        "    containers:\n    - name: one\n      ‸",
        '{"apiVersion": "v1", "kind": "Pod", "spec": {"containers": [{"name": "one", "‸": 1}]}}',
    ):
        fields = await editor.complete("new.yaml", text)
        assert "imagePullPolicy" in fields, text
        assert "name" not in fields, text
    assert fields["imagePullPolicy"].documentation.startswith("Image pull policy")
    assert next(iter(await editor.complete("new.yaml", POD + "    - ‸"))) == "name"


async def test_a_field_brings_its_punctuation(editor):
    assert await accept(editor, POD + "      ima‸\n", "image") == POD + "      image: \n"
    assert await accept(editor, POD + "      im‸g: x\n", "image") == POD + "      image: x\n"
    assert await accept(editor, POD + "      ‸", "env") == POD + "      env:\n        - "
    assert await accept(editor, POD + "    - res‸", "resources") == (
        POD + "    - resources:\n        "
    )


async def test_values(editor):
    assert list(await editor.complete("new.yaml", POD + "      tty: ‸")) == ["true", "false"]
    policies = await editor.complete("new.yaml", POD + "      imagePullPolicy: Al‸")
    assert set(policies) == {"Always", "IfNotPresent", "Never"}
    claim = "apiVersion: v1\nkind: PersistentVolumeClaim\nspec:\n  accessModes:"
    for items in ("\n    - ‸", "\n  - Rea‸\n", " [‸]", " [ReadOnlyMany, ‸"):
        assert "ReadWriteOnce" in await editor.complete("new.yaml", claim + items), items
    assert await accept(editor, POD + "  restartPolicy: 'Ne‸'\n", "Never") == (
        POD + "  restartPolicy: 'Never'\n"
    )


async def test_nothing_is_offered_where_nothing_fits(editor):
    for text in (
        "name: build\njobs: {}\n‸",
        "steps:\n  - run: x\n    ‸",
        "type: pipeline\nkind: ‸",
        POD + "      # ima‸",
        POD + "      command:\n        - |\n          echo ‸",
        POD + "      args:\n        - ‸",
        POD + "      unknown:\n        ‸",
    ):
        assert await editor.complete("new.yaml", text) == {}, text


async def test_names_that_exist_in_the_unit(shop, project):
    project.write({"other/service.yaml": SERVICE.replace("storefront", "elsewhere")})

    async def offered(name, text, old, new):
        assert old in text
        return list(await shop.complete(name, text.replace(old, new)))

    assert await offered("web.yaml", WEB, "name: settings", "name: ‸") == ["settings"]
    assert await offered("web.yaml", WEB, "key: LOG_LEVEL", "key: ‸") == ["LOG_LEVEL", "8080"]
    assert await offered("web.yaml", WEB, "port: main", "port: ‸") == ["main", "8080"]
    assert await offered("service.yaml", SERVICE, ": main", ": ‸") == ["main", "8080"]
    assert await offered("ingress.yaml", INGRESS, "storefront", "‸") == ["storefront"]
    assert await offered("ingress.yaml", INGRESS, "number: 80", "number: ‸") == ["80"]
    assert await offered("ingress.yaml", INGRESS, "number: 80", "name: ‸") == ["http"]
    mount = WEB.replace("name: scratch", "name: ‸", 1)
    assert list(await shop.complete("web.yaml", mount)) == ["scratch"]

    source = "env:\n  - name: A\n    valueFrom:\n      %s: {name: %s, key: ‸\n"
    secret = await shop.complete("new.yaml", workload(source % ("secretKeyRef", "login")))
    assert list(secret) == ["password"]
    assert "hunter2" not in repr(secret)
    keys = await shop.complete("new.yaml", workload(source % ("configMapKeyRef", "settings")))
    assert keys["8080"].text_edit.new_text == '"8080"'
