"""CRDs and custom resources for tests, written out or drawn at random."""

import copy

PRESERVE = "x-kubernetes-preserve-unknown-fields"
VALIDATIONS = "x-kubernetes-validations"
LIST_TYPE = "x-kubernetes-list-type"
LIST_KEYS = "x-kubernetes-list-map-keys"


def crd(spec, group="example.com", root=None, **version):
    """The CRD of Widget, whose `spec` has this schema."""
    schema = {"type": "object", "properties": {"spec": spec}, **(root or {})}
    served = {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": schema}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"widgets.{group}"},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": "Widget", "plural": "widgets"},
            "versions": [served | version],
        },
    }


def widget(spec, group="example.com", **fields):
    identity = {"apiVersion": f"{group}/v1", "kind": "Widget", "metadata": {"name": "w"}}
    return identity | {"spec": spec} | fields


def struct(**fields):
    return {"type": "object", "properties": fields}


FORMATS = {
    "byte": ["aGk=", "aGk", "", "a\nGk=", "YQ==", "===="],
    "cidr": ["10.0.0.0/8", "10.0.0.1/33", "::/0", "010.0.0.0/08", "10.0.0.0", "fe80::1%a/64"],
    "date": ["2024-02-29", "2023-02-29", "20240101", "2024-1-1"],
    "date-time": ["2024-01-31T12:00:00Z", "2024-01-31t12:00:00.5+01:00", "2024-01-31T24:00:00Z"],
    "duration": ["1h30m", "3 days", "1", "0", "1.5h", "5x", "1w", "-2s", "P1D"],
    "email": ["a@b.c", "A B <a@b.c>", "a", "a@", "a b@c", "a..b@c", "a@b@c"],
    "hostname": ["a.example.com", "a", "a-b", "ab-c", "a_b", "a.b1", "-a.com", "\u00e9.com"],
    "ipv4": ["1.2.3.4", "01.2.3.4", "1.2.3", "::ffff:1.2.3.4", "256.1.1.1", "::1"],
    "ipv6": ["::1", "1.2.3.4", "::ffff:1.2.3.4", "fe80::1%a", "1::2::3"],
    "mac": ["00:11:22:33:44:55", "00-11-22-33-44-55", "0011.2233.4455", "00:11:22:33:44"],
    "uri": ["https://a/b?c", "/a", "a/b", "a:b", "http://a b", "http://a:x", "/%zz", "//a", "*"],
    "uuid": ["123e4567-e89b-12d3-a456-426614174000", "123E4567E89B12D3A456426614174000", "1"],
    "uuid4": ["123e4567-e89b-42d3-a456-426614174000", "123e4567-e89b-12d3-a456-426614174000"],
    "isbn": ["0321751043", "978-0321751041", "0321751044"],
    "hexcolor": ["#fff", "ffffff", "#ffff"],
    "rgbcolor": ["rgb(1, 2,255)", "rgb(1,2,256)"],
    "ssn": ["123-45-6789", "123456789"],
    "creditcard": ["4111 1111 1111 1111", "4111 1111 1111 1112"],
    "k8s-short-name": ["a-b", "A"],
    "made-up": ["x"],
}
WORDS = ["", "a", "ab", "abc", "A1", "a-b", "\u00e9\u00e9", "a\n", "10%", "1"]
NUMBERS = [0, 1, 2, 3, -1, 6, 10, 2**31, 2**63]
ANYTHING = [
    None,
    True,
    1,
    0,
    -1,
    1.5,
    "a",
    "",
    [],
    [None],
    ["a", "a"],
    {},
    {"a": 1},
    {"a": {"b": 1}},
]
NAMES = ["a", "b", "c"]
_LIMITS = {
    "string": {
        "minLength": [1, 2],
        "maxLength": [0, 2],
        "pattern": ["^[a-z]+$", "b", r"^\w*$", r"(?i)^A", r"^\pL+\z"],
        "enum": [["a", "ab"], ["a", None]],
    },
    "integer": {
        "minimum": [0, 2],
        "maximum": [2, 6],
        "exclusiveMinimum": [True],
        "exclusiveMaximum": [True],
        "multipleOf": [2, 3],
        "format": ["int32", "int64"],
        "enum": [[1, 2]],
    },
    "number": {
        "minimum": [0.5, 1],
        "maximum": [2.5],
        "exclusiveMaximum": [True],
        "multipleOf": [2],
    },
    "boolean": {"enum": [[True]]},
    "array": {"minItems": [1, 2], "maxItems": [0, 2], LIST_TYPE: ["set", "atomic"]},
    "object": {
        "required": [["a"], ["a", "b"]],
        "minProperties": [1],
        "maxProperties": [1],
        PRESERVE: [True],
        "oneOf": [[{"required": ["a"]}, {"required": ["b"]}]],
        "anyOf": [[{"required": ["a"]}, {"properties": {"b": {"enum": ["a", 1]}}}]],
        "allOf": [[{"properties": {"a": {"maxLength": 1, "minimum": 1}}}]],
        "not": [{"required": ["c"]}],
    },
}
_RESOURCES = [
    {"apiVersion": "v1", "kind": "Pod"} | extra
    for extra in (
        *({}, {"kind": "a b"}, {"apiVersion": "a/b/c"}, {"kind": None}, {"kind": 1}, {"a": 1}),
        *({"metadata": m} for m in ({"name": "A"}, {"name": "a/b"}, {"nmae": "a"}, "a", None)),
        *({"metadata": {"labels": labels}} for labels in ({"a": "b"}, {"a": 1}, {"a b": "c"})),
    )
]


def random_schema(rng, depth=2):
    """Mostly one that the server takes."""
    shapes = ["string", "string", "format", "integer", "number", "boolean", "either", "any"]
    shape = rng.choice(shapes + ["object", "object", "map", "array", "keyed", "resource"] * depth)
    if shape == "format":
        schema = {"type": "string", "format": rng.choice(list(FORMATS))}
    elif shape == "either":
        schema = {"x-kubernetes-int-or-string": True} | rng.choice(
            [{}, {"anyOf": [{"type": "integer"}, {"type": "string"}], "pattern": "%$"}]
        )
    elif shape == "any":
        schema = {PRESERVE: True}
    elif shape == "resource":
        schema = {"type": "object", "x-kubernetes-embedded-resource": True}
        schema |= rng.choice([{PRESERVE: True}, struct(spec={"type": "string"})])
    elif shape == "map":
        values = rng.choice([True, False, *(random_schema(rng, depth - 1) for _ in range(4))])
        schema = {"type": "object", "additionalProperties": values}
    elif shape == "keyed":
        item = struct(a={"type": "string"}, b={"type": "integer", "default": 1}, c={PRESERVE: True})
        schema = {"type": "array", "items": item | {"required": ["a"]}}
        schema |= {LIST_TYPE: "map", LIST_KEYS: rng.choice([["a"], ["a", "b"]])}
    else:
        schema = {"type": shape}
        if shape == "array":
            schema["items"] = random_schema(rng, depth - 1)
        if shape == "object":
            schema["properties"] = {name: random_schema(rng, depth - 1) for name in NAMES}
        for key, choices in _LIMITS[shape].items():
            if rng.random() < 0.2:
                schema[key] = copy.deepcopy(rng.choice(choices))
    if rng.random() < 0.15:
        schema["nullable"] = True
    if rng.random() < 0.12:
        schema["default"] = random_value(rng, schema, 0.02)
    return schema


def random_value(rng, schema, noise=0.08):
    """Near to what the schema asks for."""
    if rng.random() < noise or type(schema) is not dict:
        return copy.deepcopy(rng.choice(ANYTHING))
    if "enum" in schema and rng.random() < 0.8:
        return rng.choice(schema["enum"])
    if schema.get("x-kubernetes-embedded-resource"):
        return copy.deepcopy(rng.choice(_RESOURCES))
    match schema.get("type"):
        case "object" if "properties" in schema:
            fields, required = schema["properties"], schema.get("required", ())
            chance = min(0.6, 2 / (len(fields) or 1))
            names = [n for n in fields if rng.random() < (0.95 if n in required else chance)]
            stray = {"stray": 1} if rng.random() < noise else {}
            return {name: random_value(rng, fields[name], noise) for name in names} | stray
        case "object":
            values = schema.get("additionalProperties")
            return {name: random_value(rng, values, noise) for name in NAMES[: rng.randrange(3)]}
        case "array":
            return [random_value(rng, schema["items"], noise) for _ in range(rng.randrange(4))]
        case "string":
            return rng.choice(FORMATS.get(schema.get("format"), WORDS))
        case "integer":
            return rng.choice(NUMBERS)
        case "number":
            return rng.choice([*NUMBERS, 0.25, 2.5, 2.25])
        case "boolean":
            return rng.random() < 0.5
    return copy.deepcopy(rng.choice([*WORDS, *NUMBERS, *ANYTHING]))


_SCHEMA_EDITS = {
    "type": [None, "object", "array", "string", "int", "null"],
    "items": [None, {"type": "string"}, {}, [{"type": "string"}], {"type": 1}],
    "properties": [{}, {"metadata": {"type": "string"}}, {"kind": {"type": "integer"}}],
    "additionalProperties": [True, False, {"type": "string"}, {}],
    "default": ANYTHING,
    "pattern": ["(", "(?=a)", r"\1", "a{1001}", "(?P<n>a)", r"\p{Greek}", r"\Z", "[[:alpha:]]"],
    "uniqueItems": [True, False],
    "nullable": [True],
    "$ref": ["#/a"],
    "$schema": ["http://json-schema.org/schema#"],
    "id": ["a"],
    "description": ["a"],
    "patternProperties": [{"a": {"type": "string"}}],
    "definitions": [{"a": {"type": "string"}}],
    "oneOf": [[{"type": "string"}], [{"required": ["z"]}], [{"properties": {"z": {"minimum": 1}}}]],
    "anyOf": [[{"type": "integer"}, {"type": "string"}], [{"type": "string"}, {"type": "integer"}]],
    "allOf": [[{"anyOf": [{"type": "integer"}, {"type": "string"}]}], [{"description": "a"}]],
    "not": [{"nullable": True}, {"items": {"minimum": 1}}, {VALIDATIONS: [{"rule": "true"}]}],
    PRESERVE: [True, False],
    "x-kubernetes-embedded-resource": [True],
    "x-kubernetes-int-or-string": [True],
    "x-kubernetes-map-type": ["atomic", "granular", "set"],
    LIST_TYPE: ["map", "set", "atomic", "list"],
    LIST_KEYS: [["a"], ["a", "a"], ["z"], ["c"]],
    VALIDATIONS: [
        [{"rule": "self == oldSelf"}],
        [{"rule": " "}],
        [{"rule": "true &&\ntrue"}],
        *(
            [{"rule": "true", key: value}]
            for key, values in {
                "message": ["a", "a\nb", " "],
                "messageExpression": ["'a'", "1", "'a' + self", "string(1)"],
                "reason": ["FieldValueForbidden", "Forbidden"],
                "fieldPath": [".a", ".z", "a", "['a']", ".a.b", ".a[0]"],
                "optionalOldSelf": [True, False],
            }.items()
            for value in values
        ),
        [{"rule": "oldSelf.hasValue()", "optionalOldSelf": True}],
    ],
}
_COLUMN = {"name": "A", "type": "string", "jsonPath": ".spec.a"}
_SCALE = {"specReplicasPath": ".spec.a", "statusReplicasPath": ".status.a"}
_CONFIG = {"clientConfig": {"url": "https://example.com/convert"}}
_CRD_EDITS = {
    ("group",): ["example", "Example.com", "a.k8s.io", "a.x-k8s.io", "", "b.example.com"],
    ("scope",): ["Cluster", "cluster", None],
    ("preserveUnknownFields",): [True, False],
    ("names", "kind"): ["widget", "Wid get", "1Widget", None, "W" * 60],
    ("names", "plural"): ["Widgets", None, "gadgets"],
    ("names", "singular"): ["Widget", "widget", "widgets"],
    ("names", "listKind"): ["Widget", "Widgets", "a.b"],
    ("names", "shortNames"): [["w"], ["W"], [""], ["w", "w"]],
    ("names", "categories"): [["all"], ["a_b"]],
    ("versions",): [[], None],
    ("versions", 0, "name"): ["V1", "1", "v1.0", "stable", None],
    ("versions", 0, "storage"): [False, None],
    ("versions", 0, "served"): [False, None],
    ("versions", 0, "schema"): [None, {}],
    ("versions", 0, "deprecationWarning"): ["old", "", "a\nb"],
    ("versions", 0, "deprecated"): [True],
    ("versions", 0, "selectableFields"): [
        [{"jsonPath": path}] * n for path in (".spec.a", ".spec", ".metadata.name") for n in (1, 2)
    ],
    ("versions", 0, "additionalPrinterColumns"): [
        [_COLUMN | edit]
        for edit in ({}, {"type": "time"}, {"format": "name"}, {"jsonPath": "a"}, {"name": ""})
    ],
    ("versions", 0, "subresources"): [
        {"status": {}},
        *({"scale": _SCALE | {key: ".spec.b"}} for key in (*_SCALE, "labelSelectorPath")),
        {"scale": {"specReplicasPath": ".spec.a"}},
    ],
    ("conversion",): [
        *({}, {"strategy": "None"}, {"strategy": "Webhook"}, {"strategy": "webhook"}),
        {"strategy": "None", "webhook": _CONFIG},
        *(
            {"strategy": "Webhook", "webhook": _CONFIG | {"conversionReviewVersions": versions}}
            for versions in ([], ["v1"], ["v2"], ["v1", "v1"], ["v1", "V2"])
        ),
    ],
}


def _nodes(schema):
    if type(schema) is dict:
        yield schema
        parts = [schema.get("items"), schema.get("additionalProperties")]
        for part in [*parts, *(schema.get("properties") or {}).values()]:
            yield from _nodes(part)


def edited_crd(rng, original):
    """With a random change, which may or may not be a mistake."""
    result = copy.deepcopy(original)
    if rng.random() < 0.7:
        root = result["spec"]["versions"][0]["schema"]["openAPIV3Schema"]
        key = rng.choice([*_SCHEMA_EDITS, VALIDATIONS, VALIDATIONS, "default"])
        rng.choice(list(_nodes(root)))[key] = copy.deepcopy(rng.choice(_SCHEMA_EDITS[key]))
    else:
        *parents, key = path = rng.choice(list(_CRD_EDITS))
        holder = result["spec"]
        for step in parents:
            holder = holder[step]
        holder[key] = rng.choice(_CRD_EDITS[path])
        if key == "group":
            result["metadata"]["name"] = f"{result['spec']['names']['plural']}.{holder[key]}"
    return result
