"""Recognises credentials by the names and the syntax around them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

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
_NAME = r"(?<![\w.-])(?P<name>[\w.-]{3,80})"
_QUOTE = r"""\\?["']?"""
_IN_QUOTES = r"""\\"[^"\n]*(?=\\")|"(?:[^"\\\n]|\\.)*|'(?:[^'\n]|'')*"""
_WORD = rf"""(?P<value>{_IN_QUOTES}|[^\s"'`]+)"""
_BLOCK = r"[|>][-+\d]*[^\n]*\n(?P<indent> +)[^\n]*(?:\n(?P=indent)[^\n]*|\n\r?(?=\n))*"
_SCALAR = rf"(?P<value>{_BLOCK}|{_IN_QUOTES}|[^\s{{\[#](?:(?!, *\S+: | #|[}}\]]+,?\s)[^\r\n])*)"
_NEXT_ENTRY = r"(?:[ \t]*,\s*|[ \t]*(?:#[^\n]*)?\r?\n(?:\s*#[^\n]*\n)*\s*)"
_ENV_NAME = rf"name{_QUOTE}: *{_QUOTE}{_NAME}{_QUOTE}"
_ENV_VALUE = rf"value{_QUOTE}:[ \t]*(?:\r?\n\s+(?!\S+:\s|- ))?{_SCALAR}"
_FLAG = r"(?<![\w-])--?(?P<name>\w[\w.-]{2,80})"

# The forms that prose never has by chance, so that messages can be searched for them too.
_IN_ANY_TEXT = (
    rf"{_NAME}={_WORD}",
    rf"""(?P<name>[Aa]uthorization): *(?:Bearer|Basic|[Tt]oken) +{_WORD}""",
)
_IN_MANIFESTS = (
    rf"{_FLAG}{_QUOTE}{_NEXT_ENTRY}- +(?!{_QUOTE}-){_SCALAR}",
    rf"{_FLAG}{_QUOTE}(?:,\s*| +|\s*\\\s+)(?!{_QUOTE}-){_WORD}",
    rf"{_ENV_NAME}{_NEXT_ENTRY}{_QUOTE}{_ENV_VALUE}",
    rf"{_ENV_VALUE}{_QUOTE}{_NEXT_ENTRY}{_QUOTE}{_ENV_NAME}",
)
_AS_KEY = rf"""{_NAME}(?:\\?["']:[ \t]*|:[ \t]+){_SCALAR}"""
# As a key, `secret` alone and its like refer to a Secret.
_REFERENCE_KEY = r"(?i)(?<!client)(?<!jwt)(?<!app)(?<!cookie)(?<![_-])secret$|^secretKey$"
_USER_INFO = (
    r"""://[^/:@\s"']*:(?!\d+/)(?P<value>[^\s"']{1,300})@(?!sha\d+:)""",
    r"""://(?P<value>[\w%.~-]{16,300})@(?!sha\d+:)""",
    r"""(?<![\w./-])[\w.-]{1,80}:(?!//)(?P<value>[^\s"']{1,300})@(?!sha\d*:)(?=tcp\(|[\w-]+[.:])""",
)
_NO_VALUE = r"(?i)true|false|null|~|\$\(\w+\)|\$\{?\w+\}?|\{\{.*"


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
            yield from (match.span("value") for match in re.finditer(pattern, text))
    lower = text.lower()
    if not any(hint in lower for hint in _HINTS):
        return
    if not any(map(names_credential, set(re.findall(r"[\w.-]+", text)))):
        return
    for pattern in _IN_ANY_TEXT if is_prose else (*_IN_ANY_TEXT, *_IN_MANIFESTS, _AS_KEY):
        yield from _named_values(pattern, text)


def masked(text: str, spans: Iterable[tuple[int, int]]) -> str:
    """The length stays, and so do the columns."""
    for start, end in spans:
        secret = text[start:end]
        text = text[:start] + ("*" * len(secret.lstrip())).rjust(len(secret)) + text[end:]
    return text


def redact(prose: str) -> str:
    """Masks the credentials that a message gives away by itself, such as one in a URL."""
    return masked(prose, credential_spans(prose, is_prose=True))


def _named_values(pattern: str, text: str) -> Iterator[tuple[int, int]]:
    search, position = re.compile(pattern).search, 0
    while match := search(text, position):
        name = match["name"]
        if not names_credential(name) or (pattern is _AS_KEY and re.search(_REFERENCE_KEY, name)):
            # Its value may hold another name, as in `--set=password=x`.
            position = match.start("value")
            continue
        start, position = match.span("value")
        start += len(match["value"]) - len(match["value"].removeprefix("\\").lstrip("\"'"))
        if start < position and not re.fullmatch(_NO_VALUE, text[start:position].rstrip(",]}")):
            yield start, position
