"""The types of calls. For CEL's own functions, cel-cpp is asked with samples as arguments."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

from kpreflight.schema.cel.environment import CompileError, UnsupportedError, environment
from kpreflight.schema.cel.functions import FUNCTIONS
from kpreflight.schema.cel.types import BOOL, STRING, UNKNOWN, Type, are_alike, unsized

_SAMPLES = {
    "bool": "true",
    "int": "0",
    "uint": "0u",
    "double": "0.0",
    "string": "''",
    "opaque": "''",
    "bytes": "b''",
    "duration": "duration('')",
    "timestamp": "timestamp(0)",
    "null": "null",
    "list": "[%s]",
    "map": "{dyn(0): %s}",
    "optional": "optional.of(%s)",
    # No function takes an object, and none takes a type.
    **dict.fromkeys(("object", "type"), "int"),
}
# Methods of an admission policy's `authorizer`, which nothing here evaluates.
_AUTHORIZER = {
    **dict.fromkeys(("path", "group", "serviceAccount", "resource", "subresource"), UNKNOWN),
    **dict.fromkeys(("namespace", "name", "check", "fieldSelector", "labelSelector"), UNKNOWN),
    "allowed": BOOL,
    "errored": BOOL,
    "reason": STRING,
    "error": STRING,
}
_ONLY_IN_CEL_GO = ("optional.unwrap", "unwrapOpt")
# The first Kubernetes minor version that takes these in a new expression.
_SINCE = {
    29: "quantity isQuantity optional _?._ _[?_] orValue hasValue",
    30: "sets strings format",
    31: "ip isIP cidr isCIDR",
    32: "format.",
    34: "semver isSemver",
    35: "lists slice flatten distinct reverse sort @sortByAssociatedKeys",
}
SINCE = {name: minor for minor, names in _SINCE.items() for name in names.split()}
TWO_VARIABLES_SINCE = 33
UNESCAPED_WORDS_SINCE = 32  # `self.namespace` for `self.__namespace__`.


def _sample(type: Type) -> str:
    sample = _SAMPLES.get(type.kind, "dyn(0)")
    return sample % _sample(type.inner) if "%" in sample else sample


def result_of(name: str, arguments: Sequence[Type], is_method: bool) -> Type:
    if name in _ONLY_IN_CEL_GO:
        raise UnsupportedError
    if is_method and name in _AUTHORIZER and arguments[0].kind == "unknown":
        return _AUTHORIZER[name]
    if name in FUNCTIONS:
        return _own_result(name, arguments, is_method)
    is_lenient = name == "string"  # Null may stand for an address.
    samples = [_sample(UNKNOWN if is_lenient and a.kind == "null" else a) for a in arguments]
    result = _checked(_written(name, samples, is_method))
    if isinstance(result, Type):
        return result
    if "undeclared reference" in result:
        raise CompileError(f"there is no function `{name}`")
    raise mismatch(name.strip("_"), arguments)


def _written(name: str, samples: list[str], is_method: bool) -> str:
    """A call as source text. The tree names operators `_+_` and `!_`."""
    symbol = name.strip("_")
    if is_method:
        return f"({samples[0]}).{name}({', '.join(samples[1:])})"
    if symbol.replace(".", "").isidentifier() or not samples:
        return f"{name}({', '.join(samples)})"
    left = f"({samples[0]})" if len(samples) > 1 else ""
    return f"{left}{symbol}({samples[-1]})"


def _own_result(name: str, arguments: Sequence[Type], is_method: bool) -> Type:
    for signature in FUNCTIONS[name]:
        *parameters, _arrow, result = signature.lstrip(".").split()
        is_same_form = signature.startswith(".") == is_method and len(parameters) == len(arguments)
        if is_same_form and all(map(_takes, map(_named, parameters), arguments)):
            if result != "dyn":
                return _named(result)
            item = arguments[0].inner
            return UNKNOWN if item.is_open else unsized(item)
    raise mismatch(name, arguments)


def _takes(parameter: Type, argument: Type) -> bool:
    if parameter.kind == "text":
        return are_alike(STRING, argument) or are_alike(Type("opaque"), argument)
    return are_alike(parameter, argument) or (parameter.kind, argument.kind) == ("map", "object")


def mismatch(symbol: str, arguments: Sequence[Type]) -> CompileError:
    return CompileError(f"`{symbol}` does not apply to ({', '.join(map(str, arguments))})")


@lru_cache(maxsize=4096)
def _checked(sample: str) -> Type | str:
    """Its type, or cel-cpp's complaint."""
    try:
        return _named(repr(environment().compile(sample).return_type()))
    except RuntimeError as error:
        return str(error)


def _named(name: str) -> Type:
    """From cel-cpp's spelling, such as `map<string, list<int>>`."""
    outer, _, inner = name.lower().removeprefix("google.protobuf.").removesuffix(">").partition("<")
    if outer in ("list", "map", "optional_type"):
        element = _named(inner.partition(",")[2].strip() if outer == "map" else inner)
        return Type(outer.removesuffix("_type"), element=element)
    return Type(outer) if outer in (*_SAMPLES, "text") and outer != "type" else UNKNOWN
