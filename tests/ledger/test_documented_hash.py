"""The chain, checked with nothing but docs/ledger.md."""

import base64
import hashlib
import json
import re
from datetime import date, datetime

from ledger.models import Entry, Seal
from tables.models import Hand
from tests.support.cast import BANKER_WINS, coupon, rolling
from tests.support.paths import DOCS

MANUAL = (DOCS / "ledger.md").read_text()


def documented(name, row):
    return [getattr(row, field) for field in re.findall(r"\w+", re.search(rf"\n{name} += \[(.*?)]", MANUAL, re.S)[1])]


def as_text(value):
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%dT%H:%M:%S.%f}Z".replace(".000000", "")
    return str(value) if isinstance(value, date) else base64.b64encode(value).decode()


def sha256(*parts):
    text = json.dumps(parts, separators=(",", ":"), sort_keys=True, ensure_ascii=False, default=as_text)
    return hashlib.sha256(text.encode()).digest()


def test_a_bet_with_rolling_chips_or_a_coupon_has_one_more_item(game):
    game.sit(1)
    hand = Hand.objects.get(pk=game.deal(BANKER_WINS, rolling(1, "tie", "5"), coupon(1, "player", "0", "25"))["id"])

    more = [{"chip_set": "rolling"}, {"coupon_minor": 25_00}]
    bets = [[*documented("bet", bet), item] for bet, item in zip(hand.bets.order_by("id"), more, strict=True)]
    assert sha256(documented("hand", hand), bets) == bytes(hand.entry.digest)


def test_the_documented_bytes_give_the_stored_hashes(game):
    game.sit(1, "陈美", buy_in="500")
    hand = Hand.objects.get(pk=game.deal(BANKER_WINS, (1, "banker", "200"), (1, "tie", "5"))["id"])
    game.boss.post(f"/hands/{hand.pk}/void", reason='牌错了: "9/6" \\ 🂡')

    bets = [documented("bet", bet) for bet in hand.bets.order_by("id")]
    assert sha256(documented("hand", hand), bets) == bytes(hand.entry.digest)
    previous = b""
    for entry in Entry.objects.filter(book=hand.entry.book).order_by("sequence"):
        transfers = [documented("transfer", transfer) for transfer in entry.transfers.order_by("id")]
        seals = [documented("seal", seal) for seal in entry.seals.order_by("id")]
        previous = sha256(documented("entry", entry), transfers, seals, previous)
        assert previous == bytes(entry.hash)
    assert previous == bytes(hand.entry.book.head)
    seal = Seal.objects.get(subject="tables.patron")
    assert seal.values["card"] == hashlib.sha256(bytes(seal.salt) + "陈美".encode()).hexdigest()
