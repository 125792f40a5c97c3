"""Signing in, failing clearly, and keeping secrets."""

import base64
import ipaddress
import logging
import socket
import ssl
import time
from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qs, quote

import pytest

from lake_pipeline.storage import FileProblem, StorageError
from tests.storage.relay import Answer, Relay, refusal

WRONG_KEY = base64.b64encode(b"not the key of this account").decode()


@pytest.fixture
def sign_in(azure, azurite, monkeypatch):
    def store(field, secret, url=None):
        monkeypatch.setenv("TEST_SECRET", secret)
        return azure.store_at(url or azurite.url("input"), **{field: "TEST_SECRET"})

    return store


@pytest.fixture
def closed_port():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{unused.getsockname()[1]}/input"


def every_call(store, entry, scratch):
    return [
        store.check,
        store.exists,
        store.prepare,
        lambda: list(store.scan()),
        lambda: sorted(store.walk("day")),
        lambda: store.read("a"),
        lambda: store.snapshot([entry, entry], scratch),
        lambda: store.fetch(["a"], scratch),
        lambda: store.put({"a": b"x", "b": b"x"}),
        lambda: store.delete(["a"]),
        lambda: store.delete_unchanged([entry]),
        lambda: store.lock("lock").__enter__(),
    ]


def use(store, scratch):
    store.prepare()
    with store.lock("lock"):
        store.put({"a": b"x"})
    store.delete(["lock"])
    entries = list(store.scan())
    assert [copy.read_bytes() for copy in store.snapshot(entries, scratch)] == [b"x"]
    assert store.delete_unchanged(entries) == [None]


@pytest.mark.parametrize("spelling", ["{}", "?{}\n"])
def test_an_account_sas_works_and_is_not_logged(azurite, sign_in, scratch, caplog, spelling):
    sas = azurite.sas("input")
    caplog.set_level(logging.DEBUG)
    use(sign_in("sas_env", spelling.format(sas)), scratch)
    assert "sig=REDACTED" in caplog.text
    assert_hidden(parse_qs(sas)["sig"][0], caplog.text)


def test_a_containers_own_sas_is_enough_once_it_exists(azure, azurite, sign_in, scratch):
    from azure.storage.blob import generate_container_sas

    expiry = datetime.now(UTC) + timedelta(hours=1)
    sas = generate_container_sas("input", azure.container, azurite.keys["input"], permission="rwdl", expiry=expiry)
    with pytest.raises(StorageError, match="missing and must be created"):
        sign_in("sas_env", sas).prepare()
    azure.client.create_container()
    use(sign_in("sas_env", sas), scratch)


def test_a_sas_that_cannot_delete_leaves_the_file_and_says_why(azure, azurite, sign_in):
    azure.send("a", b"x")
    [problem] = sign_in("sas_env", azurite.sas("input", "rl")).delete_unchanged([azure.entry("a")])
    assert type(problem) is FileProblem
    assert "lacks a permission" in str(problem)


def test_identity_sends_the_credentials_token(azure, azurite, scratch, monkeypatch):
    from azure.core.credentials import AccessToken

    class StandIn:
        def get_token(self, *scopes, **_):
            return AccessToken(f"for {scopes[0]}", int(time.time()) + 3600)

    def swap_token_for_sas(request):
        tokens.add(request.headers["authorization"])
        del request.headers["authorization"]
        request.path += ("&" if "?" in request.path else "?") + azurite.sas("input")
        return request.forward()

    tokens = set()
    monkeypatch.setattr("dagster_azure.blob.resources.DefaultAzureCredential", StandIn)
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(scratch / "server.pem"))
    with Relay(azurite.port, self_signed(scratch / "server.pem")).running() as relay:
        relay.answer = swap_token_for_sas
        use(azure.store_at(relay.url, identity=True), scratch)
    assert tokens == {"Bearer for https://storage.azure.com/.default"}


def test_an_unknown_certificate_is_refused(azure, azurite, scratch, no_backoff):
    with (
        Relay(azurite.port, self_signed(scratch / "server.pem")).running() as relay,
        pytest.raises(StorageError, match="certificate verify failed"),
    ):
        azure.store_at(relay.url).check()


def test_a_new_key_in_the_environment_is_used(azurite, sign_in):
    with pytest.raises(StorageError, match="HTTP 403"):
        sign_in("key_env", WRONG_KEY).check()
    sign_in("key_env", azurite.keys["input"]).check()


@pytest.mark.parametrize(
    ("field", "secret", "message"),
    [
        ("key_env", " ", "TEST_SECRET is not set"),
        ("key_env", f"AccountName=input;AccountKey={WRONG_KEY}", "TEST_SECRET must hold an account key"),
        ("sas_env", WRONG_KEY, "TEST_SECRET must hold a SAS token"),
        ("sas_env", f"http://127.0.0.1/input?sv=2025-01-05&sig={WRONG_KEY}", "TEST_SECRET must hold a SAS token"),
    ],
)
def test_a_secret_of_the_wrong_kind_is_named_by_its_variable(sign_in, field, secret, message):
    store = sign_in(field, secret)
    with pytest.raises(StorageError, match=message) as failure:
        store.check()
    assert_hidden(WRONG_KEY, str(failure.value))


@pytest.mark.parametrize("field", ["key_env", "sas_env"])
@pytest.mark.parametrize("trouble", ["wrong secret", "closed port", "hang-up", "busy", "not Azure"])
def test_every_call_fails_as_a_storage_error_without_the_secret(
    azure, azurite, sign_in, relay, closed_port, scratch, caplog, no_backoff, field, trouble
):
    azure.send("a", b"x")
    entry = azure.entry("a")
    account = "lake" if trouble == "wrong secret" else "input"
    secret = azurite.keys[account] if field == "key_env" else azurite.sas(account)
    relay.answer = {
        "hang-up": lambda _: None,
        "busy": lambda _: refusal(503, "ServerBusy"),
        "not Azure": lambda request: Answer(404, {}, f"{request.path} was not found".encode()),
    }.get(trouble, relay.answer)
    store = sign_in(field, secret, closed_port if trouble == "closed port" else relay.url)
    caplog.set_level(logging.DEBUG)
    said = [repr(store)]
    for call in every_call(store, entry, scratch):
        with pytest.raises(StorageError, match=azure.container) as failure:
            call()
        assert failure.value.__cause__ is failure.value.__context__ is None
        said.append(f"{failure.value!r} {vars(failure.value)}")
    assert_hidden(secret if field == "key_env" else parse_qs(secret)["sig"][0], "\n".join([*said, caplog.text]))
    assert azure.contents() == {"a": b"x"}


def test_a_web_page_is_not_taken_for_an_empty_container(azure, relay):
    relay.answer = lambda _: Answer(200, {"content-type": "text/html"}, b"<html><body>Sign in</body></html>")
    with pytest.raises(StorageError):
        list(azure.store_at(relay.url).scan())


def test_an_unreachable_account_fails_a_whole_batch_quickly(azure, closed_port):
    started = time.monotonic()
    with pytest.raises(StorageError, match=r"cannot reach .*Connection refused"):
        azure.store_at(closed_port).put({str(number): b"x" for number in range(1000)})
    assert time.monotonic() - started < 10


def test_a_silent_account_is_waited_for_only_once(azure, relay, monkeypatch):
    monkeypatch.setattr("lake_pipeline.storage.azure.client.READ_SECONDS", 0.2)
    relay.answer = lambda _: time.sleep(5)
    with pytest.raises(StorageError, match=r"cannot reach .*timed out"):
        azure.store_at(relay.url).check()
    assert relay.connections == 1


@pytest.mark.parametrize("hiccup", ["busy", "answer lost"])
def test_every_request_rides_out_a_hiccup(azure, relay, scratch, no_backoff, hiccup):
    def fail_every_other(request):
        requests.append(request)
        if len(requests) % 2 == 0:
            return request.forward()
        if hiccup == "busy":
            return refusal(503, "ServerBusy")
        request.forward()
        return None

    requests = []
    relay.answer = fail_every_other
    use(azure.store_at(relay.url), scratch)
    assert azure.contents() == {}


def test_a_download_that_is_cut_short_is_no_copy(azure, relay, scratch, no_backoff, monkeypatch):
    def cut_short(request):
        answer = request.forward()
        answer.missing_bytes = 1
        return answer

    azure.send("a", b"12345")
    relay.answer = cut_short
    monkeypatch.setattr(time, "sleep", lambda _: None)
    with pytest.raises(StorageError):
        azure.store_at(relay.url).snapshot([azure.entry("a")], scratch)


def test_an_upload_that_fails_part_way_shows_nothing(azure, relay, no_backoff):
    azure.send("a", b"old")
    relay.answer = lambda request: request.forward() if len(request.body) > 1 << 20 else None
    with pytest.raises(StorageError):
        azure.store_at(relay.url).put({"a": bytes(5_000_000)})
    assert azure.contents() == {"a": b"old"}


def test_scratch_that_cannot_be_written_is_not_the_files_fault(azure, scratch):
    azure.send("a", b"x")
    with pytest.raises(StorageError, match="No such file"):
        azure.store.snapshot([azure.entry("a")], scratch / "absent")


def assert_hidden(secret, text):
    assert not [form for form in (secret, quote(secret), quote(secret, safe="")) if form[:20] in text]


def self_signed(file):
    """A server's TLS context for 127.0.0.1, with its key and certificate written to `file`."""
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes
    from cryptography.hazmat.primitives.asymmetric import ec
    from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=test")
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    address = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    certificate = builder.add_extension(address, critical=False).sign(key, hashes.SHA256())
    file.write_bytes(
        key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()) + certificate.public_bytes(Encoding.PEM)
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(file)
    return context
