import pytest

from tests.support.cast import RatedTable, Staff, findings
from tests.tables.test_races import at_once, sending

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.exhaustive]


def succeeded(*requests):
    responses = at_once(*(sending(*request) for request in requests))
    assert all(each.status_code in (200, 201, 409, 422) for each in responses)
    return sum(each.status_code < 300 for each in responses)


def test_what_can_be_had_once_is_had_once(boss, cage):
    clerks = [cage, Staff("second clerk", "cage"), Staff("third clerk", "cage")]
    tables = [RatedTable(code, boss, boss, cage) for code in ("BAC-8", "BAC-9")]
    cage.post("/patrons", patron="Mei")
    body = {"patron": "Mei", "amount": "600"}
    for _ in range(5):
        cage.post("/cage/deposits", **body)
        withdrawals = [(clerk, "/cage/withdrawals", body) for clerk in clerks]
        assert succeeded(*withdrawals, *((boss, f"{table.path}/markers", body) for table in tables)) == 1

    assert succeeded(*((clerk, "/trips", {"patron": "Mei", "rolling_commission": "1%"}) for clerk in clerks)) == 1
    path = f"/trips/{cage.get('/trips')['trips'][0]['id']}"
    cage.post(f"{path}/roll", amount="1000")
    assert succeeded(*((clerk, f"{path}/return", {"amount": "600"}) for clerk in clerks)) == 1
    assert succeeded(*((clerk, f"{path}/settle") for clerk in clerks)) == 1

    assert (cage.get("/patrons/Mei")["front_money"], cage.get(path)["commission"]) == ("0.00", "4.00")
    assert findings(level="fault") == []
