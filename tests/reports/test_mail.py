"""Against a real SMTP server on loopback."""

import email
import email.policy
import socket

import pytest
from aiosmtpd.controller import Controller
from django.core.management.base import CommandError

from casino import environment
from reports.models import Delivery
from reports.nightly.jobs import run_due_work
from tests.support.cast import run
from tests.support.tampering import tamper


class PostOffice:
    def __init__(self):
        self.received, self.answers = [], {}

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address not in self.answers:
            envelope.rcpt_tos.append(address)
        return self.answers.get(address, "250 OK")

    async def handle_DATA(self, server, session, envelope):
        self.received.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"

    def recipients(self):
        return [message["To"] for message in self.received]


@pytest.fixture
def post_office(settings, clock, db):
    """It is closed until `open()`."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", port
    office = PostOffice()
    server = Controller(office, hostname="127.0.0.1", port=port)
    office.open = server.start
    tamper("UPDATE core_house SET installed_at = '2026-03-14 12:00:00'")
    run("house", "--name", "金沙 Casino", "--mail-to", "manager@example.com, audit@example.com")
    yield office
    server.stop(no_assert=True)


def test_the_report_is_mailed_once_to_each_address_with_its_files(post_office, counted_evening, night):
    post_office.open()
    report = night()
    run_due_work()

    assert post_office.recipients() == ["manager@example.com", "audit@example.com"]
    message = post_office.received[0]
    assert message["Subject"].strip() == "金沙 Casino: Hold report for 2026-03-14, in USD, revision 1"
    assert report["summary"][1] in message.get_body().get_content()
    assert [(part.get_filename(), part.get_content()[:2]) for part in message.iter_attachments()] == [
        ("hold-2026-03-14-r1.pdf", b"%P"),
        ("hold-2026-03-14-r1.xlsx", b"PK"),
    ]


def test_a_server_that_is_down_loses_nothing_and_is_tried_again(post_office, night, clock, report_folder):
    night()
    assert (report_folder / "hold-2026-03-14-r1.pdf").exists()
    assert ["refused" in delivery.error for delivery in Delivery.objects.all()] == [True, True]
    post_office.open()
    run_due_work()
    assert post_office.recipients() == []

    clock("15 07:01")
    run_due_work()

    assert post_office.recipients() == ["manager@example.com", "audit@example.com"]


def test_an_unknown_address_is_given_up_and_a_full_mailbox_is_not(post_office, night, clock):
    post_office.answers = {"manager@example.com": "550 No such user", "audit@example.com": "452 Mailbox full"}
    post_office.open()
    night()
    post_office.answers = {}

    clock("15 09:00")
    run_due_work()

    assert post_office.recipients() == ["audit@example.com"]
    assert Delivery.objects.get(address="manager@example.com").error == "The server said 550 No such user"


def test_a_report_can_be_sent_again_by_hand(post_office, night):
    night()
    with pytest.raises(CommandError, match=r"Not sent to board@example\.com"):
        run("nightly", "--mail", "2026-03-14", "--to", "board@example.com")
    post_office.open()

    assert run("nightly", "--mail", "2026-03-14", "--to", "board@example.com") == "Sent to board@example.com.\n"
    assert post_office.recipients() == ["board@example.com"]


def test_a_bad_address_is_refused_when_it_is_set(db):
    with pytest.raises(CommandError, match="manager"):
        run("house", "--mail-to", "manager\nBcc: thief@example.com")


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("smtp://mail", ("mail", 25, "", "", False, False)),
        ("smtp+starttls://pit:p%40ss@mail", ("mail", 587, "pit", "p@ss", True, False)),
        ("smtps://mail:2465", ("mail", 2465, "", "", False, True)),
    ],
)
def test_the_servers_address(monkeypatch, url, expected):
    monkeypatch.setenv("PITBOOK_SMTP_URL", url)
    assert environment.smtp() == expected


def test_a_revision_is_mailed_only_once_the_counts_are_in_and_if_a_figure_changed(post_office, game, cage, night):
    post_office.open()
    night()
    closer = game.close()
    night("15 07:20")
    cage.post("/tables/BAC-1/drop", counted="0")
    night("15 07:40")
    cage.post(f"/counts/{closer['id']}/sign")
    cage.post(f"/counts/{game.opener['id']}/sign")
    assert night("15 08:00")["revision"] == 4

    assert [message["Subject"].partition("revision ")[2][0] for message in post_office.received] == list("1133")
