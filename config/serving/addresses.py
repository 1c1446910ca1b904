"""Where to listen, and which address to give out."""

from ipaddress import ip_address, ip_network

import ifaddr
from django.core.exceptions import ImproperlyConfigured

LOOPBACK = "127.0.0.1"

HOME_AND_OFFICE_NETWORKS = [ip_network(name) for name in ("192.168.0.0/16", "10.0.0.0/8", "172.16.0.0/12")]
VIRTUAL_ADAPTERS = ("br-", "bridge", "cni", "docker", "lo", "lxc", "lxd", "podman", "tap", "tun", "utun", "vbox",
                    "veth", "virbr", "vmnet", "wg")  # fmt: skip


def is_everywhere(host: str) -> bool:
    try:
        return ip_address(host).is_unspecified
    except ValueError:
        return False


def url_of(host: str, port: int) -> str:
    """How this machine reaches what listens there."""
    if is_everywhere(host):
        host = "::1" if ":" in host else LOOPBACK
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def lan_address() -> str:
    """This machine's private address. It is read from the list of network adapters, so nothing is sent."""
    real = [adapter for adapter in ifaddr.get_adapters() if not adapter.nice_name.startswith(VIRTUAL_ADAPTERS)]
    found = [ip_address(ip.ip) for adapter in real for ip in adapter.ips if isinstance(ip.ip, str)]
    for network in HOME_AND_OFFICE_NETWORKS:
        for address in found:
            if address in network:
                return str(address)
    raise ImproperlyConfigured("This machine is on no private network. Join one, or name the address with --host.")
