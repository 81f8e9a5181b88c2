"""What is known of Docker Hub's official images, and a few others, without asking."""

from __future__ import annotations

from kpreflight.images.reference import DOCKER_HUB, Reference

# These set no user; the servers among them drop privileges in their entrypoint.
RUN_AS_ROOT = frozenset(
    {
        *("alpine", "amazonlinux", "bash", "busybox", "centos", "debian", "fedora", "ubuntu"),
        *("golang", "node", "openjdk", "eclipse-temurin", "perl", "php", "python", "ruby"),
        *("caddy", "httpd", "nginx", "tomcat", "traefik", "wordpress", "nextcloud", "registry"),
        *("cassandra", "influxdb", "mariadb", "mongo", "mysql", "postgres", "rabbitmq", "redis"),
        *("docker", "eclipse-mosquitto", "ghost", "zookeeper"),
    }
)
COMMON = RUN_AS_ROOT | {"haproxy", "memcached", "nats", "sonarqube", "telegraf", "varnish"}
# Used for a few standard commands, which do not change between releases.
TOOLBOXES = frozenset({"alpine", "bash", "busybox"})


def official_name(reference: Reference) -> str | None:
    """`nginx`, if the reference is in the namespace of official images or a mirror of it."""
    folder, _, name = reference.name.rpartition("/")
    mirrors = (f"{DOCKER_HUB}/library", "public.ecr.aws/docker/library", "mirror.gcr.io/library")
    return name if folder in mirrors else None


def lacking_programs(reference: Reference) -> tuple[str, ...]:
    """Which of the programs that manifests most often assume the image is known not to have."""
    if reference.name.startswith("gcr.io/distroless/"):
        is_plain = reference.target in ("latest", "nonroot")  # The debug images have a shell.
        return ("sh", "bash", "curl") if is_plain else ()
    return ("bash", "curl") if official_name(reference) in ("alpine", "busybox") else ()
