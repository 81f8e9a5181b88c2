"""Recognises credentials by the names and the syntax around them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

_HINTS = ("pass", "pwd", "secret", "token", "key", "credential", "auth", "dsn")
_CREDENTIAL = (
    r"password|passwd|passphrase|requirepass|(\b|db|admin|root)(pass|pwd)\b|secret|token"
    r"|credential|authorization|basic auth|\bdsn\b"
    r"|(api|access|account|private|licen[cs]e|encryption|master|signing|auth|app|shared) ?key"
)
# A name that ends in one of these says where or how a credential is kept.
_ABOUT_ONE = frozenset(
    {
        *("name", "names", "namespace", "ref", "refs", "file", "path", "dir", "url", "uri"),
        *("endpoint", "id", "type", "mode", "enabled", "ttl", "seconds", "length", "secrets"),
        *("store", "provider", "backend", "class", "policy", "header", "timeout", "generator"),
    }
)
_NAME_CHARACTERS, _LONGEST_NAME = "abcdefghijklmnopqrstuvwxyz0123456789_.-", 84
_NAME = r"(?<![\w.-])(?P<name>[\w.-]{3,80})"
_QUOTE = r"""\\?["']?"""
_IN_QUOTES = r"""\\"[^"\n]*(?=\\")|"(?:[^"\\\n]|\\.)*|'(?:[^'\n]|'')*"""
_WORD = rf"""(?P<value>{_IN_QUOTES}|[^\s"'`]+)"""
_BLOCK = r"[|>][-+\d]*[^\n]*\n(?P<indent> +)[^\n]*(?:\n(?P=indent)[^\n]*|\n\r?(?=\n))*"
_PLAIN = r"[^\s{\[#](?:(?!, {0,9}\S{1,80}: | #|[}\]]{1,9},?\s)[^\r\n])*+"
_SCALAR = rf"(?P<value>{_BLOCK}|{_IN_QUOTES}|{_PLAIN})"
_NEXT_ENTRY = r"(?:[ \t]*,\s*|[ \t]*(?:#[^\n]*)?\r?\n(?:\s*#[^\n]*\n)*\s*)"
_ENV_NAME = rf"name{_QUOTE}: *{_QUOTE}{_NAME}{_QUOTE}"
_ENV_VALUE = rf"value{_QUOTE}:[ \t]*(?:\r?\n\s+(?!\S+:\s|- ))?"
_FLAG = r"(?<![\w-])--?(?P<name>\w[\w.-]{2,80})"

# Each form is what leads up to a value, and the value. Prose never has these two by chance, so
# messages can be searched for them too.
_IN_ANY_TEXT = (
    (rf"{_NAME}=", _WORD),
    (r"(?P<name>[Aa]uthorization): *(?:Bearer|Basic|[Tt]oken) +", _WORD),
)
_AS_KEY = rf"""{_NAME}(?:\\?["']:[ \t]*|:[ \t]+)"""
_IN_MANIFESTS = (
    *_IN_ANY_TEXT,
    (rf"{_FLAG}{_QUOTE}{_NEXT_ENTRY}- +(?!{_QUOTE}-)", _SCALAR),
    (rf"{_FLAG}{_QUOTE}(?:,\s*| +|\s*\\\s+)(?!{_QUOTE}-)", _WORD),
    (rf"{_ENV_NAME}{_NEXT_ENTRY}{_QUOTE}{_ENV_VALUE}", _SCALAR),
    (_AS_KEY, _SCALAR),
)
# As a key, `secret` alone and its like refer to a Secret.
_REFERENCE_KEY = r"(?i)(?<!client)(?<!jwt)(?<!app)(?<!cookie)(?<![_-])secret$|^secretKey$"
_USER_INFO = (
    r"""://[^/:@\s"']*:(?!\d+/)(?P<value>[^\s"']{1,300})@(?!sha\d+:)""",
    r"""://(?P<value>[\w%.~-]{16,300})@(?!sha\d+:)""",
    r"""(?<![\w./-])[\w.-]{1,80}:(?!//)(?P<value>[^\s"']{1,300})@(?!sha\d*:)(?=tcp\(|[\w-]+[.:])""",
)
_NO_VALUE = r"(?i)true|false|null|~|\$\(\w+\)|\$\{?\w+\}?|\{\{.*"


@lru_cache(maxsize=8192)
def names_credential(name: str) -> bool:
    """Whether a variable, flag or key of this name holds one: `DB_PASSWORD`, not `TOKEN_FILE`."""
    if not any(hint in name.lower() for hint in _HINTS):
        return False
    words = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    return words[-1] not in _ABOUT_ONE and bool(re.search(_CREDENTIAL, " ".join(words)))


def credential_spans(text: str, *, is_prose: bool = False) -> Iterator[tuple[int, int]]:
    """The offsets of the credentials in YAML, JSON or a command line, parsable or not."""
    if "@" in text:
        for pattern in _USER_INFO:
            for found in re.finditer(pattern, text):
                yield from _content(found)
    starts = _lead_starts(text)
    for lead, value in (_IN_ANY_TEXT if is_prose else _IN_MANIFESTS) if starts else ():
        yield from _after_names(lead, value, text, starts)
    if starts and not is_prose and "value" in text:
        yield from _before_names(text)


def lowered(text: str) -> str:
    """Lower case with every offset kept, which `str.lower` does not promise beyond ASCII."""
    return text.encode("ascii", "replace").lower().decode()


def masked(text: str, spans: Iterable[tuple[int, int]]) -> str:
    """The length stays, and so do the columns."""
    for start, end in spans:
        secret = text[start:end]
        text = text[:start] + ("*" * len(secret.lstrip())).rjust(len(secret)) + text[end:]
    return text


def redact(prose: str) -> str:
    """Masks the credentials that a message gives away by itself, such as one in a URL."""
    return masked(prose, credential_spans(prose, is_prose=True))


def _lead_starts(text: str) -> list[int]:
    """Where a form may begin: at a word that names a credential, or at the `name` before one."""
    lower = lowered(text)
    starts = set()
    for hint in _HINTS:
        for found in re.finditer(rf"{hint}[\w.-]*", lower) if hint in lower else ():
            before = lower[max(found.start() - _LONGEST_NAME, 0) : found.start()]
            at = found.start() - len(before) + len(before.rstrip(_NAME_CHARACTERS))
            if names_credential(text[at : found.end()]):
                key = text.rfind("name", max(at - _LONGEST_NAME, 0), at)
                starts |= {at, key, found.start()}
    return sorted(starts - {-1})


def _after_names(lead: str, value: str, text: str, starts: list[int]) -> Iterator[tuple[int, int]]:
    position, leads_here = 0, re.compile(lead).match
    for start in starts:
        if start < position or not (match := leads_here(text, start)):
            continue
        name, position = match["name"], match.end()
        is_reference = lead is _AS_KEY and re.search(_REFERENCE_KEY, name)
        is_named = names_credential(name) and not is_reference
        if is_named and (found := re.compile(value).match(text, position)):
            position = found.end()
            yield from _content(found)


def _before_names(text: str) -> Iterator[tuple[int, int]]:
    """A variable whose `value` is written above its `name`."""
    for found in re.finditer(_ENV_VALUE + _SCALAR, text):
        name = re.compile(f"{_QUOTE}{_NEXT_ENTRY}{_QUOTE}{_ENV_NAME}").match(text, found.end())
        if name and names_credential(name["name"]):
            yield from _content(found)


def _content(found: re.Match[str]) -> Iterator[tuple[int, int]]:
    content = found["value"].removeprefix("\\").lstrip("\"'")
    if content and not re.fullmatch(_NO_VALUE, content.rstrip(",]}")):
        start = found.end("value") - len(content)
        # A reference such as `${PASSWORD}` is no secret, and messages are often about it.
        variable = re.match(r"\$\{\w+\}(?=&)|\$\(\w+\)(?=&)", content)
        yield start + (variable.end() if variable else 0), found.end("value")
