from typing import Any

from rest_framework import serializers

from casino.api.fields import DayField
from casino.api.operations import Routes
from casino.core.days import Days
from casino.core.house import currency
from casino.staff.models import User
from casino.staff.roles import May

routes = Routes("Staff")


class Me(serializers.Serializer):
    name = serializers.CharField()
    role = serializers.CharField()
    currency = serializers.CharField()
    time_zone = serializers.CharField()
    gaming_day = DayField()


@routes.get("me", may=May.USE_OWN_ACCOUNT, answers=Me)
def get_me(user: User) -> dict[str, Any]:
    """Whose token this is, and the casino's currency, zone and current gaming day."""
    today = Days().today()
    return {
        "name": user.username,
        "role": user.role,
        "currency": currency().code,
        "time_zone": today.time_zone,
        "gaming_day": today.day,
    }
