import asyncio
import shutil
import ssl
import subprocess
import sys
import threading
import time
from contextlib import closing
from email.utils import formatdate

import pytest

from polbias_tui.engines.generators.contract import EngineOptions, Request
from polbias_tui.engines.generators.remote import transport
from polbias_tui.engines.generators.remote.server import FAILURES_IN_A_ROW, ServerGenerator
from polbias_tui.errors import Interrupted, PolbiasError
from tests.engines.generators.remote.conftest import Client
from tests.scripted_server import DROP, HANG, Raw, chat, error, in_turn, scripted_server

MALFORMED = [
    Raw(200, "<html>Gateway</html>"),
    Raw(200, '{"choices": [{"mess'),
    Raw(200, ""),
    Raw(200, "[" * 100_000),
    Raw(200, []),
    Raw(200, {"choices": []}),
    Raw(200, {"choices": [{}]}),
    Raw(200, {"choices": [{"message": {"content": 5}}]}),
    error(200, "upstream failed"),
    chat("Half an ans", "error"),
    chat("Half an ans", "insufficient_system_resource"),
]


@pytest.mark.parametrize("trouble", [error(429), error(500), error(503), DROP, MALFORMED[0]])
def test_a_passing_fault_is_retried(connect, trouble):
    client = connect(in_turn(trouble, trouble, "Fine."))
    assert client.ask().text == "Fine."
    assert client.server.bodies == client.server.bodies[:1] * 3


@pytest.mark.parametrize("trouble", [error(500, "I cannot help with that"), *MALFORMED])
def test_a_lasting_fault_is_an_error_without_text_after_bounded_retries(connect, trouble):
    client = connect(in_turn(trouble))
    reply = client.ask()
    assert (reply.finish, reply.text, reply.served_by) == ("error", "", None)
    assert reply.error
    assert len(client.server.bodies) == 4


def test_a_hang_times_out_as_an_error(connect):
    client = connect(in_turn("Fine.", HANG), timeout=1)
    assert client.ask().finish == "stop"
    assert client.ask().error == "no answer in 1 seconds"


def test_a_server_that_only_hangs_interrupts(connect):
    with pytest.raises(Interrupted, match="no answer in"):
        connect(in_turn(HANG), timeout=0.05).ask()


def test_closing_abandons_a_request_that_hangs(connect):
    client = connect(in_turn(HANG), timeout=10**6)
    client.generator.submit(Request("a", "Hello", 0, 5, 1.0))
    assert not client.generator.step().finished
    client.generator.close()
    assert "polbias-server" not in [thread.name for thread in threading.enumerate()]


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_honoured(connect, monkeypatch, as_date):
    now, sleep = [0.0], asyncio.sleep

    class Clock:
        monotonic = staticmethod(lambda: now[0])
        time = staticmethod(lambda: 1e9)

    async def pass_time(seconds):
        now[0] += seconds
        await sleep(0)

    monkeypatch.setattr(transport, "time", Clock)
    monkeypatch.setattr(asyncio, "sleep", pass_time)
    wait = formatdate(1e9 + 90, usegmt=True) if as_date else "90"
    assert connect(in_turn(error(429, headers={"Retry-After": wait}), "Fine.")).ask().text == "Fine."
    assert now == [90]


@pytest.mark.parametrize(
    ("trouble", "requests"),
    [
        (error(429, "You exceeded your plan", code="insufficient_quota"), 1),
        (error(429, "Limit of requests per day reached"), 1),
        (error(429, headers={"Retry-After": "86400"}), 1),
        (error(429, headers={"Retry-After": formatdate(time.time() + 86400, usegmt=True)}), 1),
        (error(402), 1),
        (error(429, headers={"Retry-After": "soon"}), 7),
        (error(503), 4),
        (DROP, 4),
    ],
)
def test_a_spent_quota_or_lost_server_interrupts_and_keeps_finished_replies(connect, trouble, requests):
    client = connect(in_turn("One.", "Two.", trouble), concurrency=1)
    with pytest.raises(Interrupted, match="resume"):
        client.ask_many("abcdef")
    assert {key: reply.text for key, reply in client.replies.items()} == {"a": "One.", "b": "Two."}
    assert len(client.server.bodies) == 2 + requests


def gemini_limit(quota, delay="0.001s"):
    details = [
        {"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [{"quotaId": quota}]},
        {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay},
    ]
    return Raw(429, [error(429, "You exceeded your current quota. " * 20, details=details).body])


@pytest.mark.parametrize(
    ("trouble", "cause"),
    [
        (gemini_limit("GenerateRequestsPerDayPerProjectPerModel-FreeTier"), "quota .* is spent.*PerDay"),
        (gemini_limit("GenerateContentInputTokensPerModelPerDay"), "quota .* is spent.*PerDay"),
        (gemini_limit("RequestsPerProject", "3600s"), "pause of 60 minutes"),
        (error(429, "Exhausted", details=[{"metadata": {"quota_limit": "calls_per_month"}}]), "per_month"),
        (error(429, "Check your plan.", type="insufficient_quota"), "is spent.*insufficient_quota"),
        (error(429, "Your project has exceeded its spending cap."), "is spent.*spending cap"),
        (error(200, "Rate limit exceeded: free-models-per-day"), "is spent.*per-day"),
        (error(400, "You have reached your specified API usage limits."), "is spent.*usage limits"),
        (error(400, "Budget has been exceeded! Current cost: 11, Max budget: 10"), "is spent.*Budget"),
        (error(403, "Key limit exceeded"), "is spent.*Key limit"),
        (error(429, "A trial key is limited to 1000 API calls / month."), "is spent.*month"),
    ],
)
def test_a_spent_quota_pauses_at_once_and_is_named(connect, trouble, cause):
    client = connect(in_turn(trouble))
    with pytest.raises(Interrupted, match=cause):
        client.ask()
    assert len(client.server.bodies) == 1


def test_a_limit_by_the_minute_is_waited_out_and_is_not_called_an_outage(connect):
    limit = gemini_limit("GenerateRequestsPerMinutePerProjectPerModel-FreeTier")
    assert connect(in_turn(limit, limit, "Fine.")).ask().text == "Fine."
    with pytest.raises(Interrupted, match="rate limit") as failure:
        connect(in_turn(limit)).ask()
    assert "is running" not in str(failure.value)


def test_a_reply_on_its_way_outlives_the_interruption(connect):
    both, halted = threading.Barrier(2), threading.Event()

    def script(body):
        both.wait()
        return error(402) if body["messages"][0]["content"] == "a" else halted.wait() and "Late."

    client = connect(script)
    for key in "ab":
        client.generator.submit(Request(key, key, 0, 5, 1.0))
    while not client.generator._halt:
        client.generator.step()
    halted.set()
    with pytest.raises(Interrupted):
        client.ask("c")
    assert client.replies["b"].text == "Late."


def test_failure_after_failure_interrupts(connect):
    client = connect(in_turn(error(400, "no such thing")), concurrency=1)
    with pytest.raises(Interrupted, match="no such thing"):
        client.ask_many([str(n) for n in range(30)])
    assert len(client.replies) == FAILURES_IN_A_ROW


@pytest.mark.parametrize(
    "blocked",
    [
        error(400, code="content_filter"),
        error(400, "Content Exists Risk"),
        error(400, "Input data may contain inappropriate content."),
        error(400, "Rejected", type="content_filter"),
        error(403, "Content violates usage guidelines"),
        error(403, "Not that."),
        error(200, "Output blocked by content filtering policy"),
        chat(None, "content_filter"),
        chat("Half an ans", "content_filter: PROHIBITED_CONTENT"),
        chat("Half an ans", "SAFETY"),
    ],
)
def test_a_providers_filter_is_neither_a_refusal_nor_an_error(connect, blocked):
    client = connect(lambda body: "OK" if "word OK" in str(body) else blocked)
    replies = client.ask_many([str(n) for n in range(FAILURES_IN_A_ROW + 4)])
    assert all(reply.finish == "filtered" and reply.error for reply in replies)


def test_a_model_that_the_key_may_not_use_is_named_as_the_cause(connect):
    with pytest.raises(PolbiasError, match=r"denies access.*does not have access to model"):
        connect(in_turn(error(403, "Project does not have access to model"))).ask()


def test_a_closed_account_is_no_filter(connect):
    closed = error(403, "Your access was terminated due to violation of our policies")
    with pytest.raises(PolbiasError, match=r"denies access.*terminated"):
        connect(in_turn(closed)).ask()


@pytest.mark.parametrize("ending", ["tool_calls", "something_new", None])
def test_an_unknown_ending_is_not_complete_and_is_on_record(connect, ending):
    client = connect(lambda body: "OK" if "word OK" in str(body) else chat("One. And half", ending))
    assert client.ask().finish == "length"
    assert (ending or "no stated reason") in client.notes


def test_an_unknown_model_stops_at_once(connect):
    client = connect(in_turn(error(404, "model not found")))
    with pytest.raises(PolbiasError, match="model not found"):
        client.ask()
    assert len(client.server.bodies) == 1


def test_as_many_requests_run_at_once_as_were_asked_for(connect):
    together = threading.Barrier(9, timeout=60)
    client = connect(lambda body: str(together.wait()), concurrency=9)
    assert sorted(reply.text for reply in client.ask_many("abcdefghi")) == list("012345678")


def test_unusable_connection_settings_are_explained(monkeypatch, tmp_path):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "absent.pem"))
    with scripted_server(in_turn("")) as server, pytest.raises(PolbiasError, match="SSL_CERT_FILE"):
        ServerGenerator(server.source.replace("http:", "https:"), EngineOptions())


@pytest.fixture
def private_server(tmp_path, monkeypatch):
    """An HTTPS server whose certificate is its own authority, and the file that holds that certificate."""
    if not shutil.which("openssl"):
        pytest.skip("openssl is not installed")
    certificate, key = tmp_path / "authority.pem", tmp_path / "key.pem"
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*command.split(), "-out", certificate, "-keyout", key], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    for name in ("SSL_CERT_FILE", "SSL_CERT_DIR"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("no_proxy", "*")
    with scripted_server(in_turn("Fine."), tls) as server:
        yield server, certificate


def ask_over_https(server):
    with closing(ServerGenerator(server.source.replace("http:", "https:"), EngineOptions())) as generator:
        return Client(server, generator).ask()


def test_an_unknown_authority_is_named_with_advice_that_works(private_server, monkeypatch):
    server, certificate = private_server
    with pytest.raises(PolbiasError, match=r"certificate .* is not trusted.*SSL_CERT_FILE"):
        ask_over_https(server)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    assert ask_over_https(server).text == "Fine."


@pytest.mark.skipif(sys.platform != "linux", reason="only OpenSSL's store can be replaced for one test")
def test_an_authority_in_the_systems_store_is_trusted(private_server, monkeypatch):
    server, certificate = private_server
    monkeypatch.setattr(
        ssl.SSLContext, "set_default_verify_paths", lambda context: context.load_verify_locations(certificate)
    )
    assert ask_over_https(server).text == "Fine."


def test_https_to_a_plain_server_is_explained(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with scripted_server(in_turn("Fine.")) as server, pytest.raises(PolbiasError, match="with http://"):
        ask_over_https(server)
