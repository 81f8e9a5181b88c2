import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kpreflight
from kpreflight.config.load import load_settings
from kpreflight.config.values import BadValueError, checked
from kpreflight.settings import Settings
from kpreflight.shipped import file_format
from support import command
from support.command import RULE, UNQUOTED, greedy


def rules(project, *arguments):
    return {finding["rule"] for finding in project.findings(*arguments)}


@pytest.fixture
def faulty(project):
    return project.write({"apps/web.yaml": greedy(), "old/settings.yaml": UNQUOTED})


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("", {RULE, "schema/type"}),
        ("--select api", {RULE}),
        (f"--select schema,{RULE}", {RULE, "schema/type"}),
        ("--ignore api --ignore schema/type", set()),
        (f"--ignore api --select default,{RULE}", {RULE, "schema/type"}),
        (f"--select api --ignore {RULE}", set()),
        ("--select api --ignore api", set()),
        ("--exclude old", {RULE}),
        ("--exclude ./old/", {RULE}),
        ("--exclude web.*", {"schema/type"}),
        ("--exclude apps/*.yaml apps/web.yaml old", {"schema/type"}),
    ],
)
def test_flags_choose_rules_and_files(faulty, flags, expected):
    assert rules(faulty, *flags.split()) == expected


def test_flag_wins_over_the_file_and_adds_to_its_lists(faulty):
    faulty.write({"kpreflight.toml": 'ignore = ["api"]\nfail-on = "never"'})
    assert faulty.run("check").status == 0
    assert faulty.run("check", "--fail-on", "error").status == 1
    assert rules(faulty, "--select", "api") == {RULE}
    assert rules(faulty, "--ignore", "schema") == set()
    assert rules(faulty, "--isolated") == {RULE, "schema/type"}


def test_paths_start_at_the_file_and_flags_at_the_working_directory(faulty, monkeypatch):
    faulty.write({"kpreflight.toml": 'exclude = ["apps/web.yaml"]\nvalues = ["ci/values.yaml"]'})
    faulty.write({"apps/v2/settings.yaml": UNQUOTED})
    monkeypatch.chdir("apps")
    assert rules(faulty) == {"schema/type"}
    assert rules(faulty, "--exclude", "v2/settings.yaml") == set()
    expected = (faulty.root / "ci/values.yaml", faulty.root / "apps/mine.yaml")
    assert load_settings(values=["mine.yaml"]).values == tuple(map(str, expected))


def test_another_repository_is_checked_by_its_own_configuration(faulty, monkeypatch, tmp_path):
    faulty.write({"kpreflight.toml": 'exclude = ["/old"]'})
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")
    assert rules(faulty, faulty.root) == {RULE}


def test_globs_of_a_named_file_elsewhere_start_at_the_working_directory(faulty):
    faulty.write({"ci/strict.toml": 'exclude = ["/old"]'})
    assert rules(faulty, "--config", "ci/strict.toml") == {RULE}
    assert rules(faulty, "--config", "ci/strict.toml", "--exclude", "apps") == set()


def test_search_stops_at_the_top_of_the_repository(faulty):
    faulty.write({"../kpreflight.toml": 'ignore = ["all"]'})
    assert rules(faulty) == {RULE, "schema/type"}


def test_pyproject_counts_only_with_our_table(faulty):
    faulty.write({"pyproject.toml": '[project]\ndependencies = ["kpreflight"]'})
    assert rules(faulty) == {RULE, "schema/type"}
    assert "no [tool.kpreflight]" in faulty.run("check", "--config", "pyproject.toml").err
    faulty.write({"pyproject.toml": '[project]\nname = "x"\n[tool.kpreflight]\nselect = ["api"]'})
    assert rules(faulty) == {RULE}
    faulty.write({"pyproject.toml": '[project]\nname = "x"\n[tool.kpreflight]\nname = "x"'})
    assert "pyproject.toml:4: unknown key `name`" in faulty.run("check").err


def test_severities_and_overrides(faulty):
    config = f"""
        [severity]
        api = "info"
        "{RULE}" = "warning"

        [[overrides]]
        paths = ["lab/"]
        severity = {{ api = "info" }}

        [[overrides]]
        paths = ["old/", "lab/**/*.yaml"]
        ignore = ["schema"]
    """
    faulty.write({"kpreflight.toml": config, "lab/web.yaml": greedy("lab")})
    found = [(finding["path"], finding["severity"]) for finding in faulty.findings()]
    assert found == [("apps/web.yaml", "warning"), ("lab/web.yaml", "info")]
    assert faulty.run("check").status == 1
    assert faulty.run("check", "--fail-on", "error").status == 0
    assert faulty.run("check", "lab").status == 0


def test_coverage_can_be_a_gate(project):
    widget = "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: a}\nspec: {}\n"
    project.write({"widget.yaml": widget, "fine.yaml": UNQUOTED.replace("8080", "http")})
    assert project.run("check").status == 0
    assert project.run("check", "--fail-on-unchecked").status == 1
    assert project.run("check", "--fail-on-unchecked", "fine.yaml").status == 0
    project.write({"kpreflight.toml": "fail-on-unchecked = true"})
    assert project.run("check").status == 1
    assert project.run("check", "--no-fail-on-unchecked").status == 0


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("# ours\nexlude = []", ":2: unknown key `exlude`; did you mean `exclude`?"),
        ("fail_on = 'error'", ":1: unknown key `fail_on`; did you mean `fail-on`?"),
        ('ignore = [\n"api",\n"schema/typ",\n]', ":3: unknown rule 'schema/typ'; did you mean"),
        ('[severity]\napi = "info"\nyml = "info"', ":3: unknown rule 'yml'; did you mean 'yaml'?"),
        ('[[charts]]\npath = "a"\n[[charts]]\nvalues = []', ":3: `charts[1]` must have `path`"),
        ('[[charts]]\npath = "a"\nselect = []', ":3: `select` is not a key of this table"),
        ("kubernetes-version = 1.30", ":1: `kubernetes-version` must be text in quotes"),
        ('kubernetes-version = "1.2"', ":1: no schemas for Kubernetes version '1.2'"),
        ('fail-on = "all"', ":1: `fail-on` must be 'error', 'warning' or 'never', not 'all'"),
        ('external = ["db"]', ":1: `external[0]` must look like Kind/name"),
        ("version = 2\nnew = 1", ":1: format version 2 needs a newer kpreflight"),
        ("\nselect = [", ":2: invalid TOML"),
        ("a = " + "[" * 5000, "invalid TOML"),
        ("online = true", ":1: a configuration cannot set `online`"),
        ("jobs = 64", ":1: a configuration cannot set `jobs`"),
        ("cache = false", ":1: a configuration cannot set `cache`"),
        ('baseline = "../x.json"', ":1: kpreflight writes `baseline`, so it must lie below"),
        ('lock = "a\\u0000"', ":1: a path cannot hold a NUL"),
        ('"\\u001b[2J" = 1', "unknown key `\\x1b[2J`"),
    ],
    ids=lambda text: text[:20],
)
def test_bad_configuration_is_named_with_its_line(project, text, error):
    run = project.write({"kpreflight.toml": text.encode()}).run("check")
    assert (run.status, run.out) == (2, "")
    assert error in run.err


@pytest.mark.parametrize(
    "options",
    [{"selct": []}, {"select": "api"}, {"select": ["nope"]}, {"jobs": -1}, {"online": "no"}],
)
def test_bad_python_option_is_a_usage_error(project, options):
    with pytest.raises(kpreflight.UsageError):
        kpreflight.check(**options)


def test_python_options_take_path_objects(faulty):
    faulty.write({"ci/strict.toml": 'select = ["api"]'})
    report = kpreflight.check(config=faulty.root / "ci/strict.toml")
    assert [finding.rule for finding in report.findings] == [RULE]


def test_clean_run_without_a_configuration_imports_no_parser_or_validator(project):
    project.write({"a.yaml": UNQUOTED.replace("8080", "http"), "pyproject.toml": "[project]"})
    run = command.kpreflight("check", "a.yaml", options=["-X", "importtime"])
    imported = {line.rpartition("|")[2].strip() for line in run.stderr.decode().splitlines()}
    ours = ("config.file", "config.values", "engine.locating", "engine.redaction")
    assert run.returncode == 0
    assert "kpreflight.config.load" in imported
    assert imported.isdisjoint({"tomllib", "jsonschema", *(f"kpreflight.{name}" for name in ours)})


def test_schema_has_a_key_for_each_setting():
    keys = {key.replace("-", "_") for key in file_format("config")["properties"]}
    not_in_files = {"root", "minor", "online", "cache", "jobs"}
    assert keys - {"version", "kubernetes_version"} == set(Settings._fields) - not_in_files


ANYTHING = st.sampled_from([None, True, 0, -1, 7, 2.5, "", "api", "a/b", "info", [], {}, [1]])
VALID = {"rule": "api", "kubernetes-version": "1.34"}
REFERENCE = command.validator("config")


def near(schema):
    """Values that fit a schema, with one part here and there that may not."""
    if "$ref" in schema:
        schema = file_format("config")["$defs"][schema["$ref"].rpartition("/")[2]]
    if "format" in schema and schema["format"] in VALID:  # JSON Schema does not know these.
        return st.sampled_from([VALID[schema["format"]], 1])
    if "items" in schema:
        fitting = st.lists(near(schema["items"]), max_size=2)
    elif "properties" in schema:
        fields = {key: near(inner) for key, inner in schema["properties"].items()}
        keys = st.lists(st.sampled_from([*fields, "other"]), max_size=3)
        fitting = keys.flatmap(
            lambda chosen: st.fixed_dictionaries({k: fields.get(k, ANYTHING) for k in chosen})
        )
    elif schema.get("additionalProperties"):
        fitting = st.dictionaries(st.just("api"), near(schema["additionalProperties"]))
    else:
        return st.sampled_from(schema.get("enum", ["a/b", True, 7])) | ANYTHING
    return st.one_of(fitting, fitting, fitting, ANYTHING)


@pytest.mark.parametrize("key", file_format("config")["properties"])
@settings(max_examples=40)
@given(data=st.data())
def test_loader_and_json_schema_agree(key, data):
    config = {key: data.draw(near(file_format("config")["properties"][key]))}
    try:
        checked(config, file_format("config"), "/")
    except BadValueError:
        assert not REFERENCE.is_valid(config)
    else:
        REFERENCE.validate(config)
