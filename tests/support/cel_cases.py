"""Random CEL expressions over one schema, and values for it."""

import json
import re

from support.crds import FORMATS, LIST_TYPE, struct

_TEXT = {"type": "string", "maxLength": 40}
_WHOLE = {"type": "integer"}


def _list(items):
    return {"type": "array", "maxItems": 4, "items": items}


SCHEMA = struct(
    s=_TEXT,
    t=_TEXT,
    n=_WHOLE,
    x={"type": "number"},
    b={"type": "boolean"},
    ns=_list(_WHOLE),
    ss=_list(_TEXT),
    set=_list(_TEXT) | {LIST_TYPE: "set"},
    os=_list(struct(s=_TEXT, n=_WHOLE, d={"type": "string", "format": "duration"})),
    m={"type": "object", "maxProperties": 4, "additionalProperties": _TEXT},
    either={"x-kubernetes-int-or-string": True, "maxLength": 40},
    d={"type": "string", "format": "duration"},
    at={"type": "string", "format": "date-time"},
    raw={"type": "string", "format": "byte", "maxLength": 40},
    maybe=_TEXT | {"nullable": True},
    long={"type": "string"},
    many={"type": "array", "items": {"type": "string"}},
    namespace=_TEXT,
    **{"a-b": _WHOLE},
)
TEXTS = {
    "word": ["", "a", "ab", "a,b", " A ", "\u00e9a", "12", "1.5", "true", "a-", "a.b/c"],
    "amount": ["1", "500m", "1Gi", "1.5", "1e3", "-2k", "1GB", "0", "1024Mi", " 1"],
    "address": [*FORMATS["ipv4"], *FORMATS["ipv6"], "127.0.0.1", "ff02::1", "FE80::1", "0.0.0.0"],
    "network": [*FORMATS["cidr"], "1.2.3.4/24", "1.2.0.0/16", "fe80::/10"],
    "link": [*FORMATS["uri"], "HTTPS://u:p@[::1]:80/a b?x=1&x=2&y#f", "http://a.b:8/%41"],
    "version": ["1.2.3", "1.10.0-rc.1", "1.10.0-rc.a+b", "v1.2", "01.2.3", "1.10.0"],
    "span": ["1s", "1h30m", "1500ms", "0", "1d", "1\u00b5s", "-1m", "90"],
}
# For each type, its forms. `<type>` stands for any expression of that type.
_FORMS = {
    "bool": """
        <int> < <int> ; <int> == <int> ; <double> >= <int> ; <string> == <string> ;
        <string> < <string> ; <bool> && <bool> ; <bool> || <bool> ; !<bool> ; self.b ;
        has(self.s) ; has(self.maybe) ; has(self.m.a) ; <string> in <strings> ; <string> in self.m ;
        <string>.startsWith(<string>) ; <string>.contains(<string>) ; <string>.matches('^[a-z]+$') ;
        <ints>.all(i, i > <int>) ; <strings>.exists(e, e == <string>) ; <ints>.isSorted() ;
        self.os.exists_one(o, o.n == <int>) ; self.os.all(o, !has(o.d) || o.d > <duration>) ;
        self.m.all(k, v, k != v) ; self.m.exists(k, self.m[k] == <string>) ;
        self.os.all(a, self.os.exists_one(b, a == b)) ; <strings> == <strings> ;
        sets.contains(<strings>, <strings>) ; sets.intersects(<ints>, <ints>) ;
        isQuantity(<amount>) ; <quantity>.isGreaterThan(<quantity>) ; <quantity> == <quantity> ;
        isIP(<address>) ; <ip>.isLoopback() ; <ip>.isGlobalUnicast() ; <ip>.isLinkLocalUnicast() ;
        <ip>.isLinkLocalMulticast() ; <ip>.isUnspecified() ; ip.isCanonical(<address>) ;
        isCIDR(<network>) ; <cidr>.containsIP(<address>) ; <cidr>.containsCIDR(<cidr>) ;
        <cidr> == <cidr>.masked() ; isURL(<link>) ; 'x' in url(<link>).getQuery() ;
        isSemver(<version>) ; isSemver(<version>, true) ; <semver>.isLessThan(<semver>) ;
        format.dns1123Label().validate(<string>).hasValue() ; self.?s.hasValue() ;
        format.named('qualifiedName').value().validate(<string>).hasValue() ;
        format.dns1035LabelPrefix().validate(<string>) == optional.none() ;
        <duration> > <duration> ; <time> < <time> ; type(self.either) == string ;
        self.either == <int> ; self.either.startsWith('a') ; self.raw == b'hi' ; bool(<string>) ;
        self.many.all(e, e.size() > 0) ; self.many.all(e, e.contains('a')) ;
        self.long.matches('a+') ; self.many.all(e, e in self.many) ; <quantity>.isInteger()""",
    "int": """
        0 ; 1 ; 2 ; self.n ; self.a__dash__b ; size(<string>) ; <strings>.size() ; <int> + <int> ;
        <int> / <int> ; <int> % <int> ; -<int> ; int(<string>) ; int(<double>) ; <ints>.sum() ;
        <ints>.max() ; <ints>[<int>] ; <strings>.indexOf(<string>) ; <ints>.lastIndexOf(<int>) ;
        <string>.indexOf(<string>) ; <string>.lastIndexOf(<string>) ; sign(<quantity>) ;
        <quantity>.compareTo(<quantity>) ; <quantity>.asInteger() ; <ip>.family() ;
        <cidr>.prefixLength() ; <semver>.minor() ; <duration>.getMinutes() ; size(self.raw) ;
        <duration>.getMilliseconds() ; <time>.getHours() ; <time>.getDayOfWeek() ;
        self.?n.orValue(<int>) ; <bool> ? <int> : <int> ; self.os[0].n""",
    "double": "1.5 ; self.x ; self.x * 2.0 ; double(<int>) ; <quantity>.asApproximateFloat()",
    "string": """
        <word> ; <word> ; self.s ; self.t ; self.maybe ; self.__namespace__ ; self.namespace ;
        self.m['a'] ; <string> + <string> ; <string>.lowerAscii() ; <string>.trim() ;
        <string>.substring(<int>) ; <string>.charAt(<int>) ; <string>.replace(<string>, 'b') ;
        <strings>.join('-') ; <string>.find('[a-z]+') ; string(<int>) ; string(<ip>) ;
        string(<cidr>) ; string(<duration>) ; '%s:%d'.format([<string>, <int>]) ; <strings>.min() ;
        url(<link>).getHost() ; url(<link>).getHostname() ; url(<link>).getPort() ;
        url(<link>).getScheme() ; url(<link>).getEscapedPath() ; self.m[?'a'].orValue(<string>)""",
    "ints": """
        self.ns ; [1, <int>] ; <ints>.filter(i, i > 0) ; <ints> + <ints> ; self.os.map(o, o.n)""",
    "strings": """
        self.ss ; self.set ; ['a', <string>] ; <string>.split(',') ; <string>.findAll('[a-z]*') ;
        <strings>.map(e, e + 'a')""",
    "duration": "self.d ; duration(<span>) ; duration('1m') ; <time> - <time>",
    "time": "self.at ; timestamp('2024-01-31T11:30:00Z') ; self.at + <duration>",
    "quantity": """
        quantity(<amount>) ; quantity(<amount>).add(<int>) ; quantity('1').sub(<quantity>)""",
    "ip": "ip(<address>) ; <cidr>.ip()",
    "cidr": "cidr(<network>)",
    "semver": "semver(<version>) ; semver(<version>, true)",
}
FORMS = {name: [form.strip() for form in forms.split(";")] for name, forms in _FORMS.items()}
_MISTAKES = [
    *("self.z", "self.s.z", "self.os.n", "selff.n", "null", "[1, 'a']", "1 +", "'a", "1 = 1"),
    *("self.s.length()", "len(self.s)", "duration('1d')", "'a'.matches('(')", "self.ns.sort()"),
    *("self.n.all(i, true)", "self.os[0]", "self['n']", "has(self.z)", "self.a-b", "size(self)"),
]
_PLAIN_TYPES = ["bool", "int", "double", "string", "ints", "strings", "duration"]


def random_expression(rng, wanted="bool", depth=3, noise=0.0):
    if rng.random() < noise:
        other = random_expression(rng, rng.choice(_PLAIN_TYPES), 0)
        return rng.choice([other, rng.choice(_MISTAKES)])
    if wanted in TEXTS:
        return json.dumps(rng.choice(TEXTS[wanted]))
    forms = FORMS[wanted]
    if depth <= 0:
        forms = [form for form in forms if f"<{wanted}>" not in form]
        forms = [form for form in forms if not re.search(r"<\w+>", form)] or forms

    def part(match):
        return f"({random_expression(rng, match[1], depth - 1, noise)})"

    return re.sub(r"<(\w+)>", part, rng.choice(forms))


def random_data(rng):
    def word():
        return rng.choice(TEXTS["word"])

    def whole():
        return rng.choice([0, 1, 2, -3])

    def some(make):
        return [make() for _ in range(rng.randrange(4))]

    data = {
        **{name: word() for name in ("s", "t", "long", "namespace")},
        **{name: whole() for name in ("n", "a-b")},
        "x": rng.choice([1, 0.5]),
        "b": rng.random() < 0.5,
        "ns": some(whole),
        "ss": some(word),
        "many": some(word),
        "set": list(dict.fromkeys(some(word))),
        "os": some(lambda: {"n": whole(), "d": rng.choice(["1m", "2 days"])}),
        "m": dict(some(lambda: (rng.choice("ab"), word()))),
        "either": rng.choice([word, whole])(),
        "d": rng.choice(["1s", "1h30m", "1500ms", "1w"]),
        "at": rng.choice(["2024-01-31T12:00:00Z", "2024-01-31T12:00:00+01:00"]),
        "raw": rng.choice(["aGk=", "YQ=="]),
        "maybe": rng.choice([None, "a"]),
    }
    return {name: value for name, value in data.items() if rng.random() < 0.95}
