"""An account that can no longer deal is off its table, and a disabled one gets no token."""

import pytest

from casino.core.errors import DomainError
from casino.staff import accounts
from tables.models import DealerChange, Table
from tests.casino.pit.reader import Reader
from tests.support.cast import findings, run


@pytest.mark.parametrize(
    ("change", "stays"), [(["--disable"], False), (["--role", "cage"], False), (["--role", "pit_boss"], True)]
)
def test_a_dealer_leaves_the_table_when_they_can_no_longer_deal(game, dealer, change, stays):
    run("change_staff", "dealer", *change)
    assert Table.objects.get().dealer == DealerChange.objects.latest("pk").dealer == (dealer.user if stays else None)
    assert findings(level="fault") == []


def test_a_disabled_account_is_given_no_token(boss, dealer, cage):
    run("change_staff", "boss", "--admin")
    accounts.change_staff(user=dealer.user, role=None, active=False)
    with pytest.raises(DomainError, match="enable it before"):
        accounts.issue_token(user=dealer.user)

    manager, chosen = Reader(boss), [cage.user.pk, dealer.user.pk]
    page = manager.send(manager.open("/admin/staff/user/"), action="issue_token", _selected_action=chosen)

    assert "account is disabled; enable it before issuing a token. No token was changed." in page.text
    assert accounts.user_for_token(cage.token) == cage.user
    assert accounts.user_for_token(run("change_staff", "dealer", "--enable", "--new-token").strip()) == dealer.user
