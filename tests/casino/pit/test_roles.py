"""Who may open what."""

from collections import Counter
from urllib.parse import parse_qsl, unquote, urljoin, urlsplit

import pytest
from django.urls import resolve

from casino.pit.urls import urlpatterns
from casino.staff import accounts
from ledger.models import Entry
from tests.casino.pit.reader import Reader
from tests.casino.pit.scene import CARD, LONG, MARKUP, NAME

ROLES = ("pit_boss", "dealer", "cage", "auditor")
_PAGES_FOR = {
    "stranger pit_boss dealer cage auditor": "sign-in first-account scoreboard scorecard",
    "pit_boss dealer cage auditor": "home sign-out password authenticator sign-count receipt",
    "pit_boss cage auditor": "cage slips slip markers marker payments box-counts count patrons patron debts debt",
    "pit_boss dealer cage": "repay-markers repay-marker",
    "pit_boss auditor": "imports stored-import floor table hands hand shoe ledger accounts account entries entry "
    "shoes tray-counts buy-ins debt-of-entry reports table-day nights night alerts alert findings revise",
    "pit_boss dealer": "table-buy-in unpaid-commission choose-table console receive-slip settle-debt",
    "pit_boss cage": "void-slip count-box new-patron change-patron opening-balance opening-front-money",
    "pit_boss": "book-held dismiss-held new-other-table box-tracking "
    "rate find-patron open-rating paper-rating change-rating add-cash pause-rating resume-rating move-rating "
    "close-rating erase-patron tell-apart lift-exclusion answer-call "
    "move-in first-passwords import-records undo-import "
    "import new-table change-rules change-dealer open-table count-tray close-table request-fill "
    "request-credit issue-marker void-hand correct-hand void-entry correct-entry write-off adopt-calibration",
    "cage pit_boss": "open-trip approve decline add-card merge-patron undo-merge exclude-patron duplicates",
    "cage pit_boss auditor": "approvals exclusions front-money front-money-slip trips trip trip-slip roll-slip "
    "settlement-sheet",
    "cage pit_boss auditor dealer": "approval withdraw",
    "auditor pit_boss": "patron-statement export-patron due-for-erasure "
    "ratings rating held-entries held-entry spot-checks offer calibration months month",
    "cage": "issue-slip deposit withdraw-front-money roll-chips return-chips settle-trip",
    "auditor": "review sign-off close-month",
}
ALLOWED = {page: roles.split() for roles, pages in _PAGES_FOR.items() for page in pages.split()}


def test_every_page_has_a_rule():
    assert sorted(page.name for page in urlpatterns) == sorted(ALLOWED)


@pytest.mark.slow
@pytest.mark.parametrize("role", [*ROLES, "stranger"])
def test_a_role_opens_its_own_pages_and_no_others(scene, role):
    reader, entries = Reader(scene.staff.get(role)), Entry.objects.count()
    for name, url in scene.addresses().items():
        if role in ALLOWED[name]:
            # A dealer who manages staff can ask to raise the approval limit, and sees no request but their own.
            is_anothers = role == "dealer" and name in ("approval", "withdraw")
            assert reader.open(url).status == (404 if is_anothers else 200), name
            continue
        for response in (reader.client.get(url), reader.client.post(url, {"promised": "", "key": name})):
            if role == "stranger":
                assert (response.status_code, response["Location"].partition("?")[0]) == (302, "/sign-in"), name
            else:
                assert response.status_code == 403, name
    assert Entry.objects.count() == entries


def crawl(reader, each_kind=2):
    """The pages that links lead to from the start page: a few of each kind, and of each set of filters."""
    waiting, seen, kinds = ["/"], {"/"}, Counter()
    while waiting:
        page = reader.open(waiting.pop(0))
        yield resolve(unquote(urlsplit(page.url).path)).url_name, page
        for _words, link in page.links:
            url = urljoin(page.url, link).partition("#")[0]
            parts = urlsplit(url)
            assert not parts.netloc, url
            filters = frozenset(name for name, _value in parse_qsl(parts.query))
            kind = resolve(unquote(parts.path)).url_name, filters
            # Only a count made by someone else offers Sign, and only a patron with a marker offers a payment.
            # What a table offers depends on its game and its tracking, and on whether it is open.
            wanted = kinds[kind] < each_kind or kind[0] in ("count", "patron", "table")
            if url not in seen and wanted and "download" not in filters and "/api/" not in url:
                seen.add(url)
                kinds[kind] += 1
                waiting.append(url)


@pytest.mark.parametrize("role", ROLES)
def test_no_link_leads_to_a_refusal(scene, role):
    reached = set()
    for name, page in crawl(Reader(scene.staff[role])):
        reached.add(name)
        assert page.status == 200, page.url
        # These stay on offer, and say what must be done first.
        first = {"close-table": "end it first.", "void-entry": "void those first.", "count-tray": "tray is counted."}
        first["erase-patron"] = "."
        first |= {"undo-import": "undo those first.", "patron": "They can still repay."}
        assert all(name in first and alert.endswith(first[name]) for alert in page.alerts), (page.url, page.alerts)
        assert MARKUP not in page.html, page.url
    if role != "dealer":
        reached_otherwise = {"home", "sign-in", "sign-out", "first-account", "choose-table", "scoreboard", "scorecard"}
        reached_otherwise.add("sign-off")  # It is offered only once every item has been reviewed.
        reached_otherwise |= {"pause-rating", "resume-rating"}  # The form that changes a rating posts to them.
        reached_otherwise.add("adopt-calibration")  # Only once a range of days has been measured.
        reached_otherwise.add("close-month")  # Only once the month has ended.
        reached_otherwise.add("revise")  # Only on a report that is out of date.
        reached_otherwise |= {"withdraw"} if role == "auditor" else set()  # The auditor has asked for nothing.
        reached_otherwise |= {"void-slip"} if role == "pit_boss" else set()  # A pit boss voids the slip's entry.
        assert {name for name, roles in ALLOWED.items() if role in roles} - reached <= reached_otherwise


@pytest.mark.slow
def test_the_cage_never_sees_what_a_box_should_hold(game, cage):
    accounts.change_staff(user=cage.user, role=None, active=None, is_admin=True)
    game.sit(1, "P1001", buy_in="7531")
    game.close()
    reader = Reader(cage)
    rehearsal = reader.send(reader.open("/cage/boxes/BAC-1/1"), counted="7000")
    assert "counted at 7,000.00" in rehearsal.text
    pages = [rehearsal, *(page for _name, page in crawl(reader)), reader.confirm(rehearsal)]
    pages += [page for _name, page in crawl(reader)]
    assert any("Count of box 1" in page.text for page in pages)
    assert [page.url for page in pages if "531.00" in page.text] == []
    assert reader.open("/admin/ledger/account/").status == 403


def test_the_scoreboard_shows_no_patron_and_no_money(scene):
    addresses = scene.addresses()
    for name in ("scoreboard", "scorecard"):
        for reader in (Reader(), Reader(scene.boss)):
            page = reader.open(addresses[name])
            assert "Banker 1" in page.text
            assert "1:1 less 5% commission 5–5,000" in page.text
            assert not [secret for secret in (CARD, NAME, LONG, MARKUP, "莊", ".00", "400") if secret in page.text]
    assert Reader().open(addresses["scoreboard"] + "x").status == 404


def test_a_disabled_account_is_signed_out(boss):
    reader = Reader(boss)
    assert reader.open("/").url == "/floor"
    accounts.change_staff(user=boss.user, role=None, active=False)
    assert reader.open("/floor").url.startswith("/sign-in")
    assert reader.client.get("/floor", headers={"HX-Request": "true"})["HX-Redirect"] == "/sign-in?next=/floor"
