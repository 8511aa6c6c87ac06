from tests.support.cast import findings, hold

DAY = ("--from", "2026-03-14", "--to", "2026-03-14")


def figures(*names, table="BAC-9", day="2026-03-14"):
    (row,) = (row for row in hold("--from", day, "--to", day)["rows"] if row["key"] == table)
    return [row[name] for name in names]


def codes():
    assert findings(level="fault") == []
    return [each["code"] for each in findings() if each["code"] != "count_unsigned"]
