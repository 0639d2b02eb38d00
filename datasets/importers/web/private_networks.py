"""Keeps an address that was given through the site away from the site's own network."""

import socket
from collections.abc import Sequence
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

from common.errors import Refusal

Network = IPv4Network | IPv6Network
NAT64 = ip_network("64:ff9b::/96")


def permitted_addresses(host: str, allowed: Sequence[Network]) -> list[str]:
    """Connect to these and not to the name, which could be answered differently a second time."""
    try:
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise Refusal(f"No host is named {host}. Check the address.") from None
    addresses = list(dict.fromkeys(str(entry[4][0]) for entry in found))
    for address in map(_unwrapped, addresses):
        is_public = address.is_global and not address.is_multicast and not address.is_reserved
        if not is_public and not any(address in network for network in allowed):
            raise Refusal(
                f"{host} is on a private network. The site's operator can allow it with "
                "IMPASTO_IMPORT_NETWORKS, or import it with `impasto ingest`."
            )
    return addresses


def _unwrapped(text: str) -> IPv4Address | IPv6Address:
    """An IPv6 address can be a way to write an IPv4 one."""
    address = ip_address(text)
    if isinstance(address, IPv4Address):
        return address
    if address in NAT64:
        return IPv4Address(int(address) % 2**32)
    return address.ipv4_mapped or address.sixtofour or address
