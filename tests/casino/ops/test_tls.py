"""TLS to PostgreSQL, Redis and the mail server, each a real one on loopback with a test authority's certificate."""

import os
import shutil
import ssl
import subprocess
import sys
from contextlib import closing
from types import SimpleNamespace

import psycopg
import pytest
from aiosmtpd.controller import Controller
from django.core.mail import EmailMessage
from django.core.mail.backends.smtp import EmailBackend

from casino.ops import environment
from tests.casino.ops.installation import eventually, free_port
from tests.faults.services import Postgres
from tests.faults.setups import scratch_folder

needs_servers = pytest.mark.skipif(
    not os.environ.get("DATABASE_URL", "").startswith("postgres"), reason="This needs DATABASE_URL to be PostgreSQL."
)


@pytest.fixture(scope="module")
def certificates(tmp_path_factory):
    """The server's certificate is for db.pitbook.test and 127.0.0.1, and not for localhost."""
    folder = tmp_path_factory.mktemp("certificates")
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout {0}.key -out {0}.crt"
    authority = "-addext keyUsage=critical,keyCertSign"
    signed = "-CA authority.crt -CAkey authority.key -addext basicConstraints=CA:FALSE"
    names = "-addext subjectAltName=DNS:db.pitbook.test,IP:127.0.0.1"
    for name, more in (("authority", authority), ("server", f"{signed} {names}")):
        command = f"{make.format(name)} -subj /CN={name} {more}"
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    trusted = {"SSL_CERT_FILE": str(folder / "authority.crt")}
    return SimpleNamespace(key=folder / "server.key", server=folder / "server.crt", trusted=trusted)


@pytest.mark.parametrize(
    ("place", "variables", "mode"),
    [
        ("127.0.0.1/books", {}, None),
        ("localhost/books", {}, None),
        ("[::1]/books", {}, None),
        ("/books", {}, None),
        ("%2Frun%2Fpostgresql/books", {}, None),
        ("/books?host=/run/postgresql", {}, None),
        ("db.pitbook.test/books", {}, "verify-full"),
        ("192.0.2.1/books", {}, "verify-full"),
        ("/books?host=localhost,db.pitbook.test", {}, "verify-full"),
        ("localhost/books?hostaddr=192.0.2.1", {}, "verify-full"),
        ("/books", {"PGHOST": "db.pitbook.test"}, "verify-full"),
        ("/?service=remote", {}, "verify-full"),
        ("/?service=local", {}, None),
        ("db.pitbook.test/books?sslmode=prefer", {}, "verify-full"),
        ("db.pitbook.test/books?sslmode=disable", {}, "disable"),
        ("db.pitbook.test/books", {"PGSSLMODE": "verify-ca"}, None),
    ],
)
def test_only_a_postgresql_on_another_machine_must_prove_itself(monkeypatch, tmp_path, place, variables, mode):
    """This only reads the settings, and connects to nothing."""
    services = tmp_path / "services"
    services.write_text("[remote]\nhost=db.pitbook.test\n[local]\nhost=localhost\n")
    variables = {"PGSERVICE": "", "PGSERVICEFILE": str(services), "DATABASE_URL": f"postgres://pit@{place}"} | variables
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert environment.database()["OPTIONS"].get("sslmode") == mode


@needs_servers
def test_a_remote_postgresql_is_verified_and_never_spoken_to_in_plain_text(embedded, certificates):
    with scratch_folder() as folder, closing(Postgres(folder / "postgres", folder)) as server:
        server.start()

        def named(host):
            """`hostaddr` keeps the connection on loopback, whatever the name."""
            return {"DATABASE_URL": f"{server.url.replace('127.0.0.1', host)}?hostaddr=127.0.0.1"}

        right = named("db.pitbook.test")
        assert "server does not support SSL" in embedded.refusal("migrate", **right, **certificates.trusted)

        data = (folder / "postgres").stat()
        for file in (certificates.key, certificates.server):
            os.chown(shutil.copy(file, folder / "postgres"), data.st_uid, data.st_gid)
        with psycopg.connect(server.url, autocommit=True) as database:
            database.execute("ALTER SYSTEM SET ssl = on")
            database.execute("SELECT pg_reload_conf()")
            eventually(lambda: database.execute("SHOW ssl").fetchone() == ("on",))

        assert "certificate verify failed" in embedded.refusal("migrate", **right)
        wrong = named("other.pitbook.test")
        assert "does not match host name" in embedded.refusal("migrate", **wrong, **certificates.trusted)
        embedded.output("migrate", **right, **certificates.trusted)
        embedded.output("backup", "books.dump", **right, **certificates.trusted)


@needs_servers
def test_redis_is_verified(embedded, certificates):
    port = free_port()
    tls = ("--tls-port", str(port), "--tls-cert-file", certificates.server, "--tls-key-file", certificates.key)
    server = embedded.start("redis-server", "--bind", "127.0.0.1", "--port", "0", *tls, "--tls-auth-clients", "no")
    server.until(lambda: "Ready to accept connections" in server.output())
    connect = "from casino.celery import app; app.connection().ensure_connection(max_retries=0)"

    def failure(url, **variables):
        client = embedded.start(sys.executable, "-c", connect, CELERY_BROKER_URL=url, **variables)
        return client.process.wait() and client.notes()

    right = f"rediss://127.0.0.1:{port}/0"
    assert "certificate verify failed" in failure(right)
    assert "Hostname mismatch" in failure(f"rediss://localhost:{port}/0", **certificates.trusted)
    assert not failure(right, **certificates.trusted)
    own_authority = f"?ssl_ca_certs={certificates.trusted['SSL_CERT_FILE']}"
    assert not failure(right + own_authority)
    assert "Hostname mismatch" in failure(f"rediss://localhost:{port}/0{own_authority}")


@pytest.mark.parametrize(("scheme", "option"), [("smtps", "ssl_context"), ("smtp+starttls", "tls_context")])
def test_the_mail_server_is_verified(certificates, monkeypatch, scheme, option):
    received, port = [], free_port()

    class Inbox:
        async def handle_DATA(self, server, session, envelope):
            received.append(envelope)
            return "250 OK"

    def send(host):
        monkeypatch.setenv("PITBOOK_SMTP_URL", f"{scheme}://{host}:{port}")
        smtp = environment.smtp()
        backend = EmailBackend(smtp.host, smtp.port, use_tls=smtp.starttls, use_ssl=smtp.tls)
        EmailMessage("Report", "Text", to=["audit@pitbook.test"], connection=backend).send()

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificates.server, certificates.key)
    server = Controller(Inbox(), hostname="127.0.0.1", port=port, **{option: context})
    server.start()
    try:
        with pytest.raises(ssl.SSLCertVerificationError):
            send("127.0.0.1")
        monkeypatch.setenv("SSL_CERT_FILE", certificates.trusted["SSL_CERT_FILE"])
        with pytest.raises(ssl.SSLCertVerificationError, match="Hostname mismatch"):
            send("localhost")
        send("127.0.0.1")
    finally:
        server.stop()
    assert len(received) == 1


def test_an_empty_mode_is_no_mode(monkeypatch):
    monkeypatch.setenv("PGSSLMODE", "")
    assert environment.postgres_tls_options("localhost", {}) == {}
