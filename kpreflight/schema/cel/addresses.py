"""Kubernetes' CEL functions for IP addresses, networks and URLs."""

from __future__ import annotations

import re
from ipaddress import IPv4Network, IPv6Network, ip_address, ip_network
from urllib.parse import parse_qs, quote, unquote

from kpreflight.schema.custom.formats import Url, request_uri

_CLASSES = {
    "Unspecified": ("0.0.0.0/32", "::/128"),
    "Loopback": ("127.0.0.0/8", "::1/128"),
    "LinkLocalUnicast": ("169.254.0.0/16", "fe80::/10"),
    "LinkLocalMulticast": ("224.0.0.0/24", *(f"ff{flags:x}2::/16" for flags in range(16))),
    "Multicast": ("224.0.0.0/4", "ff00::/8"),
    "Broadcast": ("255.255.255.255/32",),
}


def ip(text: str) -> str:
    address = ip_address(text)
    if "%" in text or getattr(address, "ipv4_mapped", None):
        raise ValueError
    return str(address)


def cidr(text: str) -> str:
    address, _, length = text.partition("/")
    if not re.fullmatch("0|[1-9][0-9]{0,2}", length):
        raise ValueError
    return f"{ip(address)}/{_network(text).prefixlen}"


def _network(text: str) -> IPv4Network | IPv6Network:
    return ip_network(text, strict=False)


def masked(network: str) -> str:
    return str(_network(network))


def contains_ip(network: str, address: str) -> bool:
    return ip_address(ip(address)) in _network(network)


def contains_cidr(network: str, other: str) -> bool:
    outer, inner = _network(network), _network(cidr(other))
    return inner.network_address in outer and inner.prefixlen >= outer.prefixlen


def is_in_class(name: str, address: str) -> bool:
    return any(contains_ip(network, address) for network in _CLASSES[name])


def is_global_unicast(address: str) -> bool:
    return not any(is_in_class(name, address) for name in _CLASSES)


def _parts(text: str) -> Url:
    parts = request_uri(text)
    if parts is None:
        raise ValueError
    return parts


def url(text: str) -> str:
    _parts(text)
    return text


def _without_fragment(text: str) -> Url:
    text = text.partition("#")[0]
    # Having checked it as a request's target, the server reads it again as any URL.
    is_relative = text.startswith("//") and not text.startswith("///")
    return _parts(f"x:{text}")._replace(scheme="") if is_relative else _parts(text)


def url_part(name: str, text: str) -> str:
    scheme, host, path, _query = _without_fragment(text)
    host = unquote(host)
    hostname, port = (m[1], m[2]) if (m := re.fullmatch("(.*):([0-9]*)", host)) else (host, "")
    if re.search(r"[^-\w.~!$&'()*+,;=:@\[\]/%]", path, re.ASCII):
        path = quote(unquote(path), safe="$&+,/:;=@")
    names = {"Scheme": scheme, "Host": host, "Hostname": hostname.strip("[]"), "Port": port}
    return names.get(name, path)


def url_query(text: str) -> dict[str, list[str]]:
    pairs = [pair for pair in _without_fragment(text).query.split("&") if ";" not in pair]
    return parse_qs("&".join(pairs), keep_blank_values=True)
