import pytest

from kpreflight.config.load import load_settings
from kpreflight.engine.run import analyse
from kpreflight.lsp.remembering import RememberingLoader
from kpreflight.source.files import Files
from support.shop_units import CRD, WIDGET


@pytest.mark.parametrize("is_open", [True, False])
def test_what_one_analysis_refused_is_readable_in_the_next(project, is_open):
    widget = WIDGET.replace("3", "10")
    project.write({"widget.yaml": widget})
    loader = RememberingLoader(load_settings())

    def unknown_under(crd):
        project.write({"crd.yaml": crd})
        loader.begin(Files({str(project.root / "widget.yaml"): widget} if is_open else {}))
        units = analyse(["."], loader).world.units
        return [r.unknown for unit in units for r in unit.resources if r.kind == "Widget"]

    assert unknown_under(CRD) == [{("spec", "size")}]
    assert unknown_under(CRD.replace("maximum: 9", "maximum: 99")) == [set()]
