"""Run in the peers' environment: `python -m benchmarks.peers NAME JSON`. Prints JSON."""

import itertools
import json
import random
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from benchmarks.timing import rate_of, require, seconds_for


def hordak(url: str, seconds: float) -> dict[str, float]:
    """Only a hand's money: seven transfers between the house and 7 of 200 patrons."""
    import django
    from django.conf import settings
    from django.core.management import call_command
    from django.db import transaction
    from psycopg.conninfo import conninfo_to_dict

    options = conninfo_to_dict(url)
    database = {"ENGINE": "django.db.backends.postgresql", "NAME": options.pop("dbname"), "OPTIONS": options}
    settings.configure(
        DATABASES={"default": database}, INSTALLED_APPS=["django.contrib.contenttypes", "mptt", "hordak"]
    )
    django.setup()
    call_command("migrate", verbosity=0)
    from hordak.models import Account, AccountType, Leg, Transaction
    from moneyed import Money

    house, *patrons = (Account.objects.create(name=str(n), type=AccountType.liability) for n in range(201))
    chance, dealt = random.Random(1), itertools.count()

    @transaction.atomic
    def by_transfers(moves: list[Any]) -> None:
        for source, target, amount in moves:
            source.transfer_to(target, amount)

    @transaction.atomic
    def in_bulk(moves: list[Any]) -> None:
        leg = partial(Leg, transaction=Transaction.objects.create())
        Leg.objects.bulk_create(
            each
            for source, target, amount in moves
            for each in (leg(account=source, credit=amount), leg(account=target, debit=amount))
        )

    def hands(post: Callable[[list[Any]], None]) -> Iterator[Callable[[], None]]:
        for _ in dealt:
            sides = [chance.sample([house, patron], 2) for patron in chance.sample(patrons, 7)]
            yield partial(post, [(*pair, Money(5 * chance.randint(1, 200), "EUR")) for pair in sides])

    rates = {"transfers": rate_of(hands(by_transfers), seconds), "bulk": rate_of(hands(in_bulk), seconds)}
    require(Leg.objects.count() == 14 * next(dealt), "hordak stored another number of legs")
    return rates


def pybaccarat(shoes: list[list[int]]) -> dict[str, Any]:
    from pybaccarat.compute_baccarat_odds import ComputeBaccaratOdds

    odds, spent, ties = ComputeBaccaratOdds(), 0.0, []
    for by_rank in shoes:
        spent += seconds_for(partial(odds.recompute, by_rank))
        ties.append(odds.count_tie / (odds.count_tie + odds.count_banker + odds.count_player))
    return {"seconds": spent, "ties": ties}


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](**json.loads(sys.argv[2]))))
