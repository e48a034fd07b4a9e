"""Which addresses belong to the public internet."""

from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address, ip_network

_UNICAST = IPv6Network("2000::/3")
_NAT64 = IPv6Network("64:ff9b::/96")
# Python calls these global, in some versions or in all. Clouds serve their machines' metadata on two of them.
_SPECIAL = tuple(map(ip_network, ["192.0.0.0/24", "168.63.129.16/32", "192.88.99.0/24", "2002::/16", "3fff::/20"]))


def is_public(host: str) -> bool:
    address = ip_address(host)
    if address in _NAT64:  # On a network without IPv4, this is how all of IPv4 is reached.
        address = IPv4Address(address.packed[-4:])
    if isinstance(address, IPv6Address) and address not in _UNICAST:
        return False
    return address.is_global and not address.is_multicast and not any(address in block for block in _SPECIAL)
