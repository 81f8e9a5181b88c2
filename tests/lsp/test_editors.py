import json
import os
import subprocess
from pathlib import Path

import kpreflight
from support.programs import bin_folder
from support.shop import INGRESS, SHOP

EDITORS = Path(__file__).parents[2] / "editors"


def test_neovim_with_the_shipped_set_up(project, tmp_path):
    backend = "  defaultBackend: {service: {port: {number: 80}, name: storefrnt}}\n"
    ingress = INGRESS.partition("spec:")[0] + "spec:\n" + backend
    project.write({**SHOP, "ingress.yaml": ingress})
    homes = {f"XDG_{each}_HOME": str(tmp_path / each) for each in ("CONFIG", "DATA", "STATE")}
    plugins = tmp_path / "CONFIG" / "nvim" / "plugin"
    plugins.mkdir(parents=True)
    (plugins / "kpreflight.lua").write_bytes((EDITORS / "neovim" / "kpreflight.lua").read_bytes())
    script = Path(__file__).with_name("neovim.lua")
    ran = subprocess.run(
        [bin_folder("nvim") / "nvim", "--headless", "-n", "ingress.yaml", "-S", script],
        env=os.environ | homes,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
    )
    assert ran.returncode == 0, ran.stderr
    assert json.loads(ran.stdout) == {
        "underlined": "storefrnt",
        "fixed": backend.replace("storefrnt", "storefront").strip(),
        "definition": "service.yaml:4",
    }


def test_the_extension_has_the_package_s_version():
    manifest = json.loads((EDITORS / "vscode" / "package.json").read_bytes())
    assert manifest["version"] == kpreflight.__version__
