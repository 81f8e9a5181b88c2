"""Asking a real registry, through a front that adds authentication and faults."""

import base64
import json
import os
import socket
import ssl
import sys
import threading
import time
from urllib.parse import parse_qs, urlsplit

import pytest
import trustme

from bench.registry import HOST, Answer
from kpreflight import network
from kpreflight.images import credentials, lookup
from kpreflight.images.mirrors import Mirrors
from kpreflight.images.reference import parse_reference
from kpreflight.network import NetworkError

BASIC = base64.b64encode(b"ada:open:sesame").decode()
ABSENT = json.dumps({"errors": [{"code": "MANIFEST_UNKNOWN"}]}).encode()


def ask(*images):
    answers = list(lookup.look_up(list(map(parse_reference, images)), (), False).values())
    return answers if len(images) > 1 else answers[0]


def on(part, answer):
    return lambda request: answer if part in request.path else None


def test_facts_of_a_single_manifest(serve, store):
    labels = {"operators.operatorframework.io.index.configs.v1": "/configs", "built-by": "ci"}
    digest = store.push("one/a:1", User="7:7", Entrypoint=["/a"], Cmd=["-v"], Labels=labels)
    facts = ask(f"{serve()}/one/a:1")
    assert (facts.digest, facts.user, facts.platforms) == (digest, "7:7", ("linux/amd64",))
    assert (facts.entrypoint, facts.command) == (("/a",), ("-v",))
    assert list(facts.labels.values()) == ["/configs"]


def test_an_index_is_pinned_whole_and_its_attestations_are_passed_over(serve, store):
    entries = [
        store.push_manifest("many/a:1", platform, {"User": user})
        for platform, user in (("unknown/unknown", ""), ("linux/arm/v7", "2"), ("linux/amd64", "1"))
    ]
    digest = store.push_index("many/a:1", entries)
    host = serve()
    by_tag, by_digest = ask(f"{host}/many/a:1", f"{host}/many/a:gone@{digest}")
    assert by_tag == by_digest
    assert (by_tag.digest, by_tag.user) == (digest, "1")
    assert by_tag.platforms == ("linux/amd64", "linux/arm/v7")


def test_an_artifact_is_told_from_an_image(serve, store):
    store.push_manifest("charts/a:1", "", {}, "application/vnd.cncf.helm.config.v1+json")
    assert ask(f"{serve()}/charts/a:1").non_program == "a Helm chart"


def test_what_is_missing(serve, store):
    for tag in ("v2.7.0", "v2.7.1", "nightly", f"sha256-{'2' * 64}.sig"):
        store.push(f"near/a:{tag}")
    host = serve()
    tag, digest, name = ask(
        f"{host}/near/a:2.7.1", f"{host}/near/a@sha256:{'0' * 64}", f"{host}/near/b:1"
    )
    assert (tag.missing, tag.similar_tags) == ("manifest", ("v2.7.1", "v2.7.0"))
    assert (digest.missing, name.missing) == ("manifest", "repository")


def test_pages_of_tags_are_followed_on_the_same_host_only(serve):
    elsewhere = serve()

    def pages(request):
        if "tags/list" in request.path:
            is_first = "last=" not in request.path
            link = "?last=0.9" if is_first else f"http://{elsewhere}/v2/shop/web/tags/list"
            tags = {"tags": ["0.9"] if is_first else ["v1.1"]}
            return Answer(200, {"link": f'<{link}>; rel="next"'}, json.dumps(tags).encode())
        return None

    assert ask(f"{serve(pages)}/shop/web:1.1").similar_tags[0] == "v1.1"
    assert elsewhere.requests == []


@pytest.mark.parametrize(
    ("part", "answer", "reason"),
    [
        ("/manifests/", Answer(401), "denied"),
        ("/manifests/", Answer(403, body=ABSENT), "denied"),
        ("/manifests/", Answer(429), "rate limit"),
        (
            "/manifests/",
            Answer(429, {"retry-after": "Fri, 01 Jan 2100 00:00:00 GMT"}),
            "rate limit",
        ),
        ("/manifests/", Answer(503, {"retry-after": "soon"}), "503"),
        ("/manifests/", Answer(404, body=b"<html>Not Found</html>"), "not from a registry"),
        ("/manifests/", Answer(404, body=ABSENT), "is listed"),
        ("/manifests/", Answer(200, body=b"<html>Sign in</html>"), "not the manifest"),
        ("/manifests/", Answer(200, body=b'{"schemaVersion": 2, "config": 1}'), "no configuration"),
        ("/manifests/", Answer(200, body=b" " * 9 * 2**20), "too large"),
        ("/manifests/", Answer(307, {"location": "/v2/x/manifests/1"}), "too many redirects"),
        ("/blobs/", Answer(200, body=b'{"config": {"User": "0"}}'), "does not match"),
        ("/blobs/", Answer(404), "missing"),
    ],
    ids=lambda value: value if isinstance(value, str) else value.status,
)
def test_a_fault_is_neither_a_missing_tag_nor_a_pass(serve, uses, part, answer, reason):
    report = uses(f"{serve(on(part, answer))}/shop/web:1.0.0").report("--online")
    assert report["findings"] == []
    (gap,) = report["summary"]["not_checked"]
    assert reason in gap["reason"]


def test_a_dead_registry_does_not_hold_up_a_live_one(serve):
    with socket.socket() as closed:
        closed.bind((HOST, 0))
        dead, live = ask(f"{HOST}:{closed.getsockname()[1]}/a:1", f"{serve()}/shop/web:1.0.0")
    assert (str(dead), live.user) == ("cannot connect", "1000")


@pytest.mark.parametrize("answer", [lambda: Answer(429), lambda: time.sleep(0.5)])
def test_a_host_that_is_spent_or_silent_is_not_asked_again(serve, monkeypatch, answer):
    monkeypatch.setattr(network, "SILENCE_SECONDS", 0.2)
    monkeypatch.setattr(lookup, "CONNECTIONS", 1)
    host = serve(lambda request: answer() if "/manifests/" in request.path else None)
    answers = ask(*(f"{host}/shop/web:{number}" for number in range(20)))
    assert all(isinstance(each, NetworkError) for each in answers)
    assert len(host.requests) <= 4


def test_the_whole_lookup_has_a_time_limit(serve, monkeypatch):
    monkeypatch.setattr(lookup, "TOTAL_SECONDS", -1)
    assert "ran out" in str(ask(f"{serve()}/shop/web:1.0.0"))


def test_retry_after_is_obeyed(serve):
    times = []

    def once(request):
        times.extend([time.monotonic()] * (request.method == "HEAD"))
        return Answer(429, {"retry-after": "1"}) if len(times) == 1 else None

    assert ask(f"{serve(once)}/shop/web:1.0.0").user == "1000"
    assert times[1] - times[0] >= 1


def test_a_registry_without_digest_headers_or_configurations(serve, store):
    def bare(request):
        answer = store.send(request)
        return answer._replace(headers={"content-length": answer.headers["content-length"]})

    assert ask(f"{serve(bare)}/shop/web:1.0.0") == ask(f"{serve()}/shop/web:1.0.0")
    host = serve(on("/manifests/", Answer(200, body=b'{"schemaVersion": 1}')))
    old = ask(f"{host}/a:1")
    assert (old.missing, old.user) == (None, None)


def basic_only(request):
    is_known = request.headers.get("authorization") == f"Basic {BASIC}"
    return None if is_known else Answer(401, {"www-authenticate": 'Basic realm="shop"'})


class Tokens:
    """Gives a token for one repository to those whom `admits` accepts."""

    def __init__(self, admits=lambda request: True, uses=100):
        self.admits, self.uses, self.left = admits, uses, {}

    def __call__(self, request):
        if request.path.startswith("/token"):
            fields = parse_qs(request.body.decode() or urlsplit(request.path).query)
            if (
                fields["service"] != ["shop,eu"]
                or "tenant=1" not in request.path
                or not self.admits(request)
            ):
                return Answer(401)
            token = f"Bearer {fields['scope'][0]}"
            self.left[token] = self.uses
            return Answer(200, body=json.dumps({"access_token": token.split()[1]}).encode())
        token = f"Bearer repository:{'/'.join(request.path.split('/')[2:4])}:pull"
        if request.headers.get("authorization") == token and self.left.get(token):
            self.left[token] -= 1
            return None
        realm = f"http://{request.headers['host']}/token?tenant=1"
        return Answer(401, {"www-authenticate": f'Bearer realm="{realm}",service="shop,eu"'})


@pytest.mark.parametrize("uses", [100, 1])
def test_each_repository_gets_its_own_token_and_a_new_one_when_it_expires(serve, uses):
    host = serve(Tokens(uses=uses))
    web, api = ask(f"{host}/shop/web:1.0.0", f"{host}/shop/api:1.0.0")
    assert (web.user, api.user) == ("1000", "nobody")


@pytest.mark.parametrize(
    ("file", "key", "entry"),
    [
        ("config.json", "{}", {"auth": BASIC}),
        ("config.json", "https://{}/v1/", {"username": "ada", "password": "open:sesame"}),
        ("containers/auth.json", "{}/shop", {"auth": BASIC}),
    ],
)
@pytest.mark.parametrize("gate", [basic_only, Tokens(lambda request: not basic_only(request))])
def test_credentials_from_docker_and_podman(serve, home, gate, file, key, entry):
    host = serve(gate)
    assert "denied" in str(ask(f"{host}/shop/web:1.0.0"))
    (home / file).parent.mkdir(exist_ok=True)
    auths = {f"{host}/sh": {"auth": "bm86bm8="}, key.format(host): entry}
    (home / file).write_text(json.dumps({"auths": auths}))
    assert ask(f"{host}/shop/web:1.0.0").user == "1000"


@pytest.fixture
def helper(home, monkeypatch):
    """Install a credential helper that runs this Python code."""

    def install(code):
        program = home / "docker-credential-test"
        program.write_text(f"#!{sys.executable}\nimport json, sys, time\n{code}")
        program.chmod(0o755)
        monkeypatch.setenv("PATH", f"{home}{os.pathsep}{os.environ['PATH']}")
        (home / "config.json").write_text('{"credsStore": "test"}')

    return install


def test_a_helper_is_asked_once_and_may_give_an_identity_token(serve, home, helper):
    log = home / "asked"
    helper(
        f"print(sys.argv[1], input(), file=open({str(log)!r}, 'a'))\n"
        "print(json.dumps({'Username': '<token>', 'Secret': 'long-lived'}))"
    )
    host = serve(Tokens(lambda request: b"refresh_token=long-lived" in request.body))
    assert [each.user for each in ask(f"{host}/shop/web:1.0.0", f"{host}/shop/api:1.0.0")] == [
        "1000",
        "nobody",
    ]
    assert log.read_text() == f"get {host}\n"


def test_a_helper_for_one_host_is_asked_for_that_host_alone(serve, home, helper):
    log = home / "asked"
    helper(
        f"print(input(), file=open({str(log)!r}, 'a'))\n"
        "print(json.dumps({'Username': 'ada', 'Secret': 'open:sesame'}))"
    )

    def is_ada(request):
        return request.headers.get("authorization") == f"Basic {BASIC}"

    own, other = serve(Tokens(is_ada)), serve(Tokens(is_ada))
    settings = {"credHelpers": {own: "test"}, "credsStore": "absent"}
    (home / "config.json").write_text(json.dumps(settings))
    admitted, refused = ask(f"{own}/shop/web:1.0.0", f"{other}/shop/web:1.0.0")
    assert admitted.user == "1000"
    assert "denied" in str(refused)
    assert log.read_text() == f"{own}\n"


@pytest.mark.parametrize("code", ["time.sleep(60)", "sys.exit(1)", "print('[')"])
def test_a_helper_that_fails_leaves_anonymous_access(serve, helper, monkeypatch, code):
    monkeypatch.setattr(credentials, "HELPER_SECONDS", 0.3)
    helper(code)
    assert ask(f"{serve(Tokens())}/shop/web:1.0.0").user == "1000"


def test_docker_hub_has_a_key_of_its_own(home):
    (home / "config.json").write_text(
        json.dumps({"auths": {"https://index.docker.io/v1/": {"auth": BASIC}}})
    )
    assert credentials.Keychain("docker.io").find("library/nginx").basic == BASIC
    assert not any(credentials.Keychain("registry.example.com").find("library/nginx"))


def test_credentials_do_not_follow_a_redirect_or_reach_any_output(serve, home, uses):
    storage = serve()

    def redirecting(request):
        target = Answer(307, {"location": f"http://{storage}{request.path}?signature=s3cr3t"})
        return basic_only(request) or on("/blobs/", target)(request)

    host = serve(redirecting)
    (home / "config.json").write_text(json.dumps({"auths": {host: {"auth": BASIC}}}))
    project = uses(f"{host}/shop/web:1.0.0")
    run = project.run("lock")
    assert run.status == 0
    assert [request.headers.get("authorization") for request in storage.requests] == [None]
    written = [
        path
        for path in project.root.parent.rglob("*")
        if path.is_file() and home not in path.parents
    ]
    output = run.out + run.err + "".join(path.read_text(errors="replace") for path in written)
    assert "/web" in output
    assert not any(secret in output for secret in (BASIC, "sesame", "s3cr3t"))


def test_a_private_ca(serve, home):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(HOST).configure_cert(tls)
    host = serve(tls=tls)
    assert "not trusted" in str(ask(f"{host}/shop/web:1.0.0"))
    folder = home / "containers" / "certs.d" / host
    folder.mkdir(parents=True)
    authority.cert_pem.write_to_path(folder / "ca.crt")
    assert ask(f"{host}/shop/web:1.0.0").user == "1000"


def test_a_mirror_is_tried_first_and_cannot_say_that_a_tag_is_missing(serve, home, store):
    store.push("copy/shop/web:1.0.0", User="2000")
    origin, mirror = serve(), serve()
    (home / "registries.conf").write_text(
        f'[[registry]]\nlocation = "{origin}"\n[[registry.mirror]]\nlocation = "{mirror}/copy"\n'
    )
    web, api = ask(f"{origin}/shop/web:1.0.0", f"{origin}/shop/api:1.0.0")
    assert (web.user, api.user) == ("2000", "nobody")


def test_places_of_an_image(home):
    (home / "daemon.json").write_text('{"registry-mirrors": ["https://hub.example.com/"]}')
    (home / "registries.conf").write_text(
        '[[registry]]\nprefix = "old.example.com/team"\nlocation = "new.example.com/x"\n'
        'mirror-by-digest-only = true\n[[registry.mirror]]\nlocation = "near.example.com"\n'
    )

    def places(image):
        return [place.name for place in Mirrors().places(parse_reference(image))]

    assert places("nginx:1") == ["hub.example.com/library/nginx", "docker.io/library/nginx"]
    assert places("old.example.com/team/a:1") == ["new.example.com/x/a"]
    assert places(f"old.example.com/team/a@sha256:{'0' * 64}")[0] == "near.example.com/a"
    assert places("old.example.com/teams/a:1") == ["old.example.com/teams/a"]


def test_images_are_asked_for_together_but_not_all_at_once(serve):
    together, waiting, peaks = threading.Barrier(network.CONNECTIONS, timeout=9), [], []

    def crowded(request):
        if request.method == "HEAD":
            waiting.append(request)
            peaks.append(len(waiting))
            together.wait()
            waiting.remove(request)

    host = serve(crowded)
    answers = ask(*(f"{host}/none/a:{number}" for number in range(2 * network.CONNECTIONS)))
    assert {each.missing for each in answers} == {"repository"}
    assert max(peaks) == network.CONNECTIONS
