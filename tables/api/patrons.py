"""Patrons as people: their cards, identity and exclusions.

The answer to a POST is stored, so none has a date of birth, a document or the reason for an exclusion.
"""

from datetime import date
from typing import Any

from rest_framework import serializers

from casino.api.fields import Body, DayField, MomentField
from casino.api.operations import Done, Routes
from casino.core.days import Days
from casino.staff.models import User
from casino.staff.roles import May
from tables import models
from tables.api.approvals import or_wait
from tables.api.debts import PatronAccount, account_of
from tables.api.fields import PatronField, TextOrNullField
from tables.api.shapes import Because
from tables.patrons import duplicates, exclusions, merging
from tables.patrons.cards import find_patron
from tables.patrons.restrictions import restriction_now

routes = Routes("Patrons as people")


class Identity(serializers.Serializer):
    patron = serializers.CharField(source="card")
    name = serializers.CharField()
    date_of_birth = DayField(source="born_on", allow_null=True)
    document = TextOrNullField()


@routes.get("patrons/<path:card>/identity", may=May.SEE_IDENTITY, answers=Identity)
def get_identity(user: User, card: str) -> models.Patron:
    """A patron's date of birth and identity document."""
    return find_patron(card).person


class NewCard(Body):
    card = PatronField(source="new_card")


@routes.post("patrons/<path:card>/cards", may=May.MERGE_PATRONS, takes=NewCard, answers=PatronAccount, status=201)
def add_card(user: User, card: str, *, new_card: str) -> Done:
    """Give a patron a further card, which nobody has had."""
    made = merging.add_card(find_patron(card), new_card, actor=user)
    return Done(account_of(find_patron(card)), made.made_by)


class MergeInto(Because):
    into = PatronField(help_text="A card of the patron whose main card, details and limit are kept.")


@routes.post("patrons/<path:card>/merge", may=May.MERGE_PATRONS, takes=MergeInto, answers=PatronAccount)
def merge_patron(user: User, card: str, *, into: str, reason: str) -> Done:
    """Make two patrons one person.

    No entry is rewritten. The reports of the days on which this patron played go out of date, as after a correction.
    """
    made = merging.merge(find_patron(card), find_patron(into), actor=user, reason=reason)
    return Done(account_of(find_patron(card)), made.made_by)


@routes.post("patrons/<path:card>/unmerge", may=May.MERGE_PATRONS, takes=Because, answers=PatronAccount, may_wait=True)
@or_wait
def undo_merge(user: User, card: str, *, reason: str) -> Done:
    """Make a merged card its own patron again.

    Payments stay on the debts that they paid. An exclusion entered since the merge applies to both patrons.
    """
    made = merging.undo_merge(find_patron(card), actor=user, reason=reason)
    return Done(account_of(find_patron(card)), made.undone_by)


class Duplicate(serializers.Serializer):
    patron = serializers.CharField(source="other.card")
    name = serializers.CharField(source="other.name")
    sign = serializers.ChoiceField(duplicates.Sign.values)


class DuplicateList(serializers.Serializer):
    duplicates = Duplicate(many=True, help_text="The likeliest first.")


@routes.get("patrons/<path:card>/duplicates", may=May.MERGE_PATRONS, answers=DuplicateList)
def list_duplicates(user: User, card: str) -> dict[str, Any]:
    """Other patrons who may be the same person."""
    return {"duplicates": duplicates.duplicates_of(find_patron(card))}


class OtherPatron(Body):
    other = PatronField()


@routes.post("patrons/<path:card>/tell-apart", may=May.LIFT_EXCLUSION, takes=OtherPatron, answers=PatronAccount)
def tell_patrons_apart(user: User, card: str, *, other: str) -> Done:
    """Record that a likely duplicate is another person.

    Neither is then held to the other's exclusions.
    """
    entry_id = merging.tell_apart(find_patron(card), find_patron(other), actor=user)
    return Done(account_of(find_patron(card)), entry_id)


class Exclusion(serializers.Serializer):
    id = serializers.IntegerField(source="exclusion.pk")
    patron = serializers.CharField(source="exclusion.patron.card")
    since = DayField(source="exclusion.since")
    until = DayField(source="exclusion.until", allow_null=True)
    state = serializers.ChoiceField(models.Exclusion.State.values)
    lifted_at = MomentField(source="exclusion.lifted_at", allow_null=True)


def _described(exclusion: models.Exclusion) -> dict[str, Any]:
    return {"exclusion": exclusion, "state": exclusion.state(Days().today().day)}


class NewExclusion(Because):
    since = DayField(required=False, help_text="Its first gaming day. By default it starts now.")
    until = DayField(required=False, allow_null=True, help_text="Its last gaming day. By default it has no end.")


@routes.post(
    "patrons/<path:card>/exclusions", may=May.EXCLUDE_PATRONS, takes=NewExclusion, answers=Exclusion, status=201
)
def exclude_patron(user: User, card: str, *, reason: str, since: date | None = None, until: date | None = None) -> Done:
    """Exclude a patron, on all their cards.

    Seating, ratings, chips and credit are then refused as `patron_excluded`. They can still repay what they owe.
    """
    exclusion = exclusions.exclude(find_patron(card), actor=user, reason=reason, since=since, until=until)
    return Done(_described(exclusion), exclusion.made_by)


class ExclusionWithReasons(Exclusion):
    reason = TextOrNullField(help_text="Null to an auditor.")
    lift_reason = TextOrNullField(help_text="Null to an auditor.")


class ExclusionList(serializers.Serializer):
    may_play = serializers.BooleanField(help_text="False while they are excluded or under age.")
    exclusions = ExclusionWithReasons(many=True, help_text="Newest first, with those of anyone of the same identity.")


@routes.get("patrons/<path:card>/exclusions", may=May.SEE_ALL_PATRONS, answers=ExclusionList)
def list_exclusions(user: User, card: str) -> dict[str, Any]:
    """A patron's exclusions, past and present."""
    patron, sees_why = find_patron(card), May.SEE_IDENTITY.allows(user)
    listed = [
        _described(each) | {name: sees_why and getattr(each, name) for name in ("reason", "lift_reason")}
        for each in exclusions.exclusions_of(patron)
    ]
    return {"may_play": restriction_now(patron.pk) is None, "exclusions": listed}


class Lifting(Because):
    withdraw = serializers.BooleanField(default=False, help_text="It was entered by mistake, and never applied.")


@routes.post("exclusions/<id:id>/lift", may=May.LIFT_EXCLUSION, takes=Lifting, answers=Exclusion)
def lift_exclusion(user: User, id: int, *, reason: str, withdraw: bool) -> Done:
    """End an exclusion early."""
    exclusion = exclusions.lift(id, actor=user, reason=reason, withdraw=withdraw)
    return Done(_described(exclusion), exclusion.lifted_by)


class PitCall(serializers.Serializer):
    id = serializers.IntegerField(source="pk")
    patron = serializers.CharField(source="patron.card")
    table = serializers.CharField(source="table.code", allow_null=True)
    wanted = serializers.ChoiceField(models.PitCall.Wanted.values)
    was_served = serializers.BooleanField(help_text="The entry came late, so it was kept and not refused.")
    called_at = MomentField()


class PitCallList(serializers.Serializer):
    calls = PitCall(many=True, help_text="Oldest first.")


@routes.get("pit-calls", may=May.SEE_BOOKS, answers=PitCallList)
def list_pit_calls(user: User) -> dict[str, Any]:
    """The calls about excluded and under-age patrons that no pit boss has answered yet."""
    return {"calls": exclusions.open_calls()}


@routes.post("pit-calls/<id:id>/answer", may=May.ANSWER_CALL, answers=PitCallList)
def answer_pit_call(user: User, id: int) -> Done:
    """Say that a call has been dealt with."""
    entry_id = exclusions.answer_call(id, actor=user)
    return Done({"calls": exclusions.open_calls()}, entry_id)
