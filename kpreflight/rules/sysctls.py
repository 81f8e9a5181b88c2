"""The sysctls that cannot affect a node's other pods."""

from __future__ import annotations

# With the minor version from which Kubernetes says so.
_SAFE = {"kernel.shm_rmid_forced": 0} | {
    f"net.ipv4.{name}": since
    for since, names in {
        0: "ip_local_port_range tcp_syncookies ping_group_range ip_unprivileged_port_start",
        27: "ip_local_reserved_ports",
        29: "tcp_keepalive_time tcp_keepalive_intvl tcp_keepalive_probes tcp_fin_timeout",
        32: "tcp_rmem tcp_wmem",
        37: "tcp_slow_start_after_idle tcp_notsent_lowat",
    }.items()
    for name in names.split()
}


def is_safe_sysctl(name: str, minor: int) -> bool:
    return name in _SAFE and _SAFE[name] <= minor
