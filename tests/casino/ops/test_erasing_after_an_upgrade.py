"""Erasing a patron whom release 0.1.0 stored, in a real data folder."""

import gzip
import json

from tests.support.paths import STORED_RELEASES

ERASE_AN_OLD_PATRON_AND_A_NEW_ONE = """
import json
from reports.models import BookDay, Comparison, StoredReport
from reports.nightly.staleness import staleness_of
from reports.patrons import erasure
from tables.models import Patron
from tables.patrons.details import save_patron

for number in range(300):
    save_patron(card=f"NEW-{number:04}", name=f"Newcomer{number:04} Smith", actor=None)
report = StoredReport.objects.earliest("pk")
before, card = report.body, report.body["ratings"][0]["key"]
# Their debts and the retention period are not the subject here.
erasure.obstacles_to_erasing = lambda card_ids: []
old, new = (erasure.erase_patron(patron=Patron.objects.get(card=each), actor=None) for each in (card, "NEW-0150"))
Comparison.objects.update_or_create(report=report, defaults={"heads": []})
report = StoredReport.objects.get(pk=report.pk)
found = [old.not_reached._asdict(), new.not_reached._asdict(), report.body == before, staleness_of(report)]
print(json.dumps([*found, BookDay.objects.filter(findings__icontains=card).count()]))
"""


def test_an_old_report_stays_as_it_was_and_is_counted_and_a_new_name_leaves_the_file(embedded):
    embedded.home.mkdir()
    books = embedded.home / "pitbook.sqlite3"
    books.write_bytes(gzip.decompress((STORED_RELEASES / "0.1.0" / "sqlite.backup.gz").read_bytes()))
    embedded.output("migrate")

    output = embedded.output("shell", "--no-imports", "-c", ERASE_AN_OLD_PATRON_AND_A_NEW_ONE)

    old, new, reads_as_before, staleness, findings_kept = json.loads(output)
    assert min(old["entries"], old["reports"]) >= 1
    assert (set(new.values()), reads_as_before, staleness, findings_kept) == ({0}, True, "", 0)
    on_disk = b"".join(path.read_bytes() for path in embedded.home.rglob("*") if path.is_file()).lower()
    assert [words in on_disk for words in (b"newcomer0149", b"newcomer0150", b"new-0150")] == [True, False, False]
    assert ": 0 faults" in embedded.output("reconcile")
