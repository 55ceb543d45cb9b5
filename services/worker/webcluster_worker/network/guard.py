"""Decides which addresses may be connected to."""

from collections.abc import Sequence
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address

Networks = Sequence[IPv4Network | IPv6Network]

_GLOBAL_UNICAST = IPv6Network("2000::/3")
_NAT64 = IPv6Network("64:ff9b::/96")
# What `is_global` passes in some or all Python versions.
_NOT_PUBLIC: Networks = (
    IPv4Network("168.63.129.16/32"),  # Azure's agent on each virtual machine
    IPv4Network("192.0.0.0/24"),  # protocol assignments
    IPv4Network("192.88.99.0/24"),  # 6to4 relays
    IPv4Network("224.0.0.0/4"),  # multicast
    IPv6Network("2001::/23"),  # protocol assignments, Teredo tunnels among them
    IPv6Network("2002::/16"),  # 6to4 tunnels to any IPv4 address
    IPv6Network("3fff::/20"),  # documentation
)


def is_allowed(address: str, allow_networks: Networks) -> bool:
    """Whether a numeric address is public, or in one of the operator's networks."""
    reached = _reached_through(ip_address(address))
    return any(reached in network for network in allow_networks) or _is_public(reached)


def _reached_through(address: IPv4Address | IPv6Address) -> IPv4Address | IPv6Address:
    if isinstance(address, IPv6Address) and (address.ipv4_mapped or address in _NAT64):
        return IPv4Address(address.packed[-4:])
    return address


def _is_public(address: IPv4Address | IPv6Address) -> bool:
    if address.version == 6 and address not in _GLOBAL_UNICAST:
        return False
    return address.is_global and not any(address in network for network in _NOT_PUBLIC)
