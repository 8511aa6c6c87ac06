"""Against a real SMTP server on loopback."""

import email
import email.policy
import io
import json
import socket
from datetime import date

import pytest
from aiosmtpd.controller import Controller
from django.core.management.base import CommandError
from openpyxl import load_workbook

from casino.core.house import house
from casino.ops import environment
from ledger.journal import log_house_event
from reports.models import Alert, Delivery
from reports.nightly.jobs import run_due_work
from tests.reports.test_files import text_of
from tests.support.cast import BANKER_WINS, run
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


@pytest.mark.slow
def test_the_report_is_mailed_once_to_each_address_with_its_files(post_office, counted_evening, night):
    post_office.open()
    report = night()
    run_due_work()

    assert post_office.recipients() == ["manager@example.com", "audit@example.com"]
    message = post_office.received[0]
    assert message["Subject"].strip() == "金沙 Casino: Hold report for 2026-03-14, in USD, revision 1"
    assert report["summary"][0] in message.get_body().get_content()
    assert [(part.get_filename(), part.get_content()[:2]) for part in message.iter_attachments()] == [
        ("hold-2026-03-14-r1.pdf", b"%P"),
        ("hold-2026-03-14-r1.xlsx", b"PK"),
    ]


@pytest.mark.slow
def test_a_mixed_floor_is_mailed_by_pit_with_its_estimates_marked_and_without_its_rated_patrons(
    post_office, mixed_floor, night, tmp_path
):
    run("house", "--mail-to", "manager@example.com")
    mixed_floor.baccarat.rate("20:10", "21:00", "5", patron="MEI-1")  # The warning of an overlap names her.
    post_office.open()
    assert "1 pair of ratings that overlap" in night()["summary"][-1]

    (message,) = post_office.received
    body, (pdf, xlsx) = message.get_body().get_content(), (part.get_content() for part in message.iter_attachments())
    (tmp_path / "mailed.pdf").write_bytes(pdf)
    cells = [cell for sheet in load_workbook(io.BytesIO(xlsx)) for row in sheet.values for cell in row]
    assert "South Rated 4,000.00 -350.00 -8.75 ~210.00" in " ".join(body.split())
    for content in (body, text_of(tmp_path / "mailed.pdf"), str(cells)):
        assert ("North" in content, "marks an estimate" in " ".join(content.split())) == (True, True)
        assert [name for name in ("MEI-1", "Mei Chan", "RAJ-1") if name in content] == []


@pytest.mark.slow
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


@pytest.mark.slow
def test_an_unknown_address_is_given_up_and_a_full_mailbox_is_not(post_office, night, clock):
    post_office.answers = {"manager@example.com": "550 No such user", "audit@example.com": "452 Mailbox full"}
    post_office.open()
    night()
    post_office.answers = {}

    clock("15 09:00")
    run_due_work()

    assert post_office.recipients() == ["audit@example.com"]
    assert Delivery.objects.get(address="manager@example.com").error == "The server said 550 No such user"


@pytest.mark.slow
def test_only_a_refusal_of_the_mailbox_itself_is_final(post_office, night):
    final = [
        "550 5.1.1 <sender@example.com>: Recipient address rejected: User unknown in relay recipient table",
        "550 5.2.1 The email account that you tried to reach is disabled",
        "550 Unknown user",
    ]
    retried = [
        "554 5.7.1 <a@example.com>: Relay access denied",
        "550 relay not permitted",
        "504 5.5.2 <pitbook@localhost>: Sender address rejected: need fully-qualified address",
        "550 5.1.1 <pitbook@localhost>: Sender address rejected: User unknown",
        "553 5.1.8 Domain does not exist",
        "530 5.7.0 Authentication required",
        "552 5.2.2 Mailbox full",
        "450 4.1.1 User unknown",
    ]
    post_office.answers = {f"{index}@example.com": said for index, said in enumerate(final + retried)}
    run("house", "--mail-to", ",".join(post_office.answers))
    post_office.open()

    night()

    assert [post_office.answers[each.address] for each in Delivery.objects.filter(due_at=None).order_by("pk")] == final


def everything_in(message):
    """The subject and text, the PDF and the workbook."""
    pdf, workbook = (io.BytesIO(part.get_content()) for part in message.iter_attachments())
    cells = [[sheet.title, *sheet.values] for sheet in load_workbook(workbook)]
    return [message["Subject"] + message.get_body().get_content(), text_of(pdf), str(cells)]


@pytest.mark.slow
def test_only_a_marked_recipient_gets_patrons_and_the_cash_list(post_office, game, boss, cage, auditor, night):
    card, name = "ZQ7731", "Wilhelmina"
    run("house", "--mail-patrons-to", "audit@example.com")
    cage.post("/patrons", patron=card, name=name)
    game.sit(1, card, buy_in="12345")
    hands = [game.deal(BANKER_WINS, (1, "banker", "200"))["id"] for _ in range(3)]
    boss.post(f"/hands/{hands[0]}/void", reason=f"{name} had not bet")
    game.leave(1, paid="0", chips_out="12987")
    game.close()
    cage.post("/tables/BAC-1/drop", counted="12345")
    text = {"about": "patron", "name": card, "message": f"Patron {card} won.", "chance": None, "evidence": []}
    text |= {"from": "2026-03-14", "table": "BAC-1", "hands": []}
    alert = Alert(day=date(2026, 3, 14), kind="beyond_luck", subject="patron 1", text=json.dumps(text))
    log_house_event("alert_raised", "", actor_id=None, record=alert)
    post_office.open()
    night()
    items = auditor.get("/reports/nightly/2026-03-14")["open_items"]
    auditor.post("/reports/nightly/2026-03-14/reviews", items=items, verdict="explained", note=f"I asked {name}.")
    boss.post(f"/hands/{hands[1]}/void", reason=f"{name} had not bet", chips="pending")
    assert night("15 08:00")["revision"] == 2

    assert post_office.recipients() == ["manager@example.com", "audit@example.com"] * 2
    for part in (part for message in post_office.received[::2] for part in everything_in(message)):
        assert [
            word for word in (card, name, "12,987", "12987", "Cash in and chips", "Nobody reached") if word in part
        ] == []
        assert all(words in part for words in ("This copy leaves out", "raised an alert", "has no second signature"))
    for part in everything_in(post_office.received[3]):
        assert all(words in part for words in (f"1 alert ({card})", f"Patron {card} owes", f"{name} had not bet"))
    assert ["Cash in and chips" in part for part in everything_in(post_office.received[1])] == [False, True, True]


def test_an_address_that_is_dropped_loses_its_mark(db):
    with pytest.raises(CommandError, match="is not among"):
        run("house", "--mail-patrons-to", "a@example.com")
    run("house", "--mail-to", "a@example.com,b@example.com", "--mail-patrons-to", "a@example.com,b@example.com")
    run("house", "--mail-to", "b@example.com")
    run("house", "--mail-to", "a@example.com,b@example.com")
    assert house().patron_data_recipients == ["b@example.com"]


@pytest.mark.slow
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


@pytest.mark.slow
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
