"""IP addresses and ranges, read as the API server reads them."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network


def parse_ip(text: str) -> IPv4Address | IPv6Address | None:
    """Leading zeros are decimal, and `::ffff:1.2.3.4` is an IPv4 address."""
    from ipaddress import ip_address

    try:
        address = ip_address(_without_leading_zeros(text))
    except ValueError:
        return None
    return None if "%" in text else getattr(address, "ipv4_mapped", None) or address


def parse_cidr(text: str) -> IPv4Network | IPv6Network | None:
    from ipaddress import ip_network

    address, _, length = text.partition("/")
    if parse_ip(address) is None or not re.fullmatch(r"[0-9]{1,9}", length):
        return None
    try:
        return ip_network((_without_leading_zeros(address), int(length)), strict=False)
    except ValueError:
        return None


def _without_leading_zeros(text: str) -> str:
    return re.sub(r"(?<![0-9A-Fa-f])0+(?=[0-9A-Fa-f])", "", text)


def ip(text: str) -> str | None:
    return None if parse_ip(text) else "must be an IP address, such as 10.0.0.1"


def routable_ip(text: str) -> str | None:
    address = parse_ip(text)
    if address is None:
        return ip(text)
    is_local_multicast = address.packed.startswith((b"\xe0\0\0", b"\xff\x02"))
    if address.is_unspecified or address.is_loopback or address.is_link_local or is_local_multicast:
        return "must not be an unspecified, loopback or link-local address"
    return None


def cidr(text: str) -> str | None:
    return None if parse_cidr(text) else "must be a CIDR range, such as 10.0.0.0/8"


def unambiguous(text: str) -> str | None:
    """What strict validation adds, for an address or a range that is otherwise valid."""
    written, slash, _ = text.partition("/")
    address, network = parse_ip(written), parse_cidr(text)
    if address and address.version == 4 and str(address) != written:
        return f"is ambiguous; write the address as {address}"
    if slash and network and network.network_address != address:
        return f"must have no bits set after its prefix; the range is {network}"
    return None
