"""The styles of floor on which the estimates of rated play are tried.

The model was developed on `TUNING`. A style in `HELD_OUT` that leads to a change in the model moves to `TUNING`.
"""

from typing import NamedTuple


class Supervision(NamedTuple):
    """Whom a floor's supervisors rate, and how well."""

    # The chance of being rated, for a patron with a card and for one without.
    rates_with_card: float = 0.95
    rates_without_card: float = 0.1
    # The standard deviation of the error in an average bet, as a share of it, and of each time, in minutes.
    bet_error: float = 0.15
    minutes_error: float = 4
    # The share of stakes that makes a side a patron's usual one, and the share of hands at which side bets are rated.
    usual_side_share: float = 0.7
    side_bet_share: float = 0.2


class Style(NamedTuple):
    """How a floor's patrons play. The defaults are close to the simulator's own floor."""

    name: str
    hands_a_day: int = 1000
    # Times the simulator's rate of arrivals.
    crowd: float = 1.0
    mean_stay: int = 70
    share_with_card: float = 0.7
    # Usual stakes in table minimums, for patrons with a card and without.
    usual_with_card: tuple[int, ...] = (1, 2, 2, 4, 4, 8, 20)
    usual_without_card: tuple[int, ...] = (1, 1, 2, 2, 3, 4)
    # How long a patron with no card stays, against one with a card.
    stay_without_card: float = 1.0
    # Each stake is one of these times the usual one. On a hand after a run of three, it is also times `press`.
    stakes: tuple[float, ...] = (0.5, 1, 1, 1, 1, 1.5, 2, 3)
    press: float = 1.0
    sits_out: float = 0.12
    # The range of patrons' chances of following the table, and the share who keep to their own side instead.
    follows: tuple[float, float] = (0.6, 0.95)
    share_loyal: float = 0.0
    # A patron's chance of a side bet on a hand is one of these.
    side_betting: tuple[float, ...] = (0, 0, 0, 0, 0, 0.05, 0.05, 0.15, 0.25, 0.3)
    # A buy-in is one of these times the usual stake.
    buy_ins: tuple[int, ...] = (8, 12, 16, 20)
    share_with_chips: float = 0.2
    # A hand takes this many seconds, and this many more for each patron. The tables are set to 60 hands an hour.
    seconds_a_hand: float = 45
    seconds_a_patron: float = 4
    supervision: Supervision = Supervision()


TUNING = (
    Style("main floor"),
    Style(
        "quiet locals",
        hands_a_day=600,
        crowd=0.5,
        stay_without_card=0.7,
        stakes=(1, 1, 1, 2),
        sits_out=0.05,
        follows=(0.1, 0.6),
        share_loyal=0.5,
        seconds_a_hand=35,
        supervision=Supervision(0.9, 0.2, 0.1, 6, 0.75, 0.15),
    ),
    # These three were held out from the first model, which missed on the last of them.
    Style(
        "crowded followers",
        hands_a_day=800,
        crowd=1.6,
        mean_stay=90,
        share_with_card=0.6,
        press=2,
        sits_out=0.25,
        follows=(0.85, 1.0),
        side_betting=(0, 0, 0.1, 0.3, 0.5),
        buy_ins=(10, 20, 30),
        seconds_a_hand=50,
        seconds_a_patron=5,
        supervision=Supervision(0.9, 0.05, 0.2, 5, 0.65, 0.25),
    ),
    Style(
        "high-limit room",
        hands_a_day=400,
        crowd=0.35,
        mean_stay=120,
        share_with_card=0.85,
        usual_with_card=(2, 4, 4, 10, 20, 40),
        usual_without_card=(1, 2, 4, 8),
        stakes=(0.25, 0.5, 1, 1, 2, 4),
        sits_out=0.3,
        follows=(0.3, 0.9),
        share_loyal=0.25,
        side_betting=(0, 0, 0, 0.1),
        buy_ins=(20, 30, 50),
        share_with_chips=0.4,
        seconds_a_hand=70,
        seconds_a_patron=8,
        supervision=Supervision(1.0, 0.3, 0.1, 2, 0.7, 0.1),
    ),
    Style(
        "passing tourists",
        hands_a_day=900,
        crowd=1.5,
        mean_stay=30,
        share_with_card=0.45,
        usual_with_card=(1, 1, 2, 3, 6),
        usual_without_card=(1, 1, 1, 2),
        stay_without_card=0.75,
        stakes=(1, 1, 1, 1, 2),
        sits_out=0.03,
        follows=(0.0, 0.4),
        share_loyal=0.6,
        side_betting=(0, 0.05, 0.2, 0.6),
        buy_ins=(4, 8, 10),
        share_with_chips=0.1,
        seconds_a_hand=30,
        seconds_a_patron=3,
        supervision=Supervision(0.85, 0.1, 0.2, 5, 0.8, 0.3),
    ),
    # These three were held out from the second model, which missed on the first of them.
    Style(
        "thinly supervised",
        hands_a_day=700,
        crowd=1.2,
        mean_stay=55,
        share_with_card=0.75,
        usual_with_card=(1, 2, 3, 5, 10),
        usual_without_card=(1, 1, 2, 3),
        stay_without_card=0.6,
        stakes=(0.5, 1, 1, 2, 2),
        press=1.5,
        sits_out=0.18,
        follows=(0.4, 0.8),
        share_loyal=0.3,
        side_betting=(0, 0, 0.1, 0.4),
        buy_ins=(10, 15, 25),
        seconds_a_hand=40,
        seconds_a_patron=3.5,
        supervision=Supervision(0.6, 0.05, 0.2, 6, 0.7, 0.2),
    ),
    Style(
        "streak chasers",
        hands_a_day=850,
        crowd=1.3,
        mean_stay=100,
        share_with_card=0.8,
        usual_with_card=(1, 2, 4, 6, 12, 24),
        usual_without_card=(1, 2, 2, 5),
        stay_without_card=0.9,
        stakes=(0.5, 0.5, 1, 1, 3),
        press=3,
        sits_out=0.35,
        follows=(0.75, 1.0),
        share_loyal=0.1,
        side_betting=(0, 0.05, 0.35, 0.7),
        buy_ins=(15, 25, 40),
        share_with_chips=0.3,
        seconds_a_hand=55,
        seconds_a_patron=6,
        supervision=Supervision(0.92, 0.25, 0.18, 3, 0.6, 0.15),
    ),
    Style(
        "weekday regulars",
        hands_a_day=500,
        crowd=0.7,
        mean_stay=45,
        share_with_card=0.55,
        usual_with_card=(1, 2, 2, 3, 8),
        usual_without_card=(1, 1, 2),
        stay_without_card=0.8,
        stakes=(1, 1, 1, 1.5, 2),
        sits_out=0.08,
        follows=(0.2, 0.7),
        share_loyal=0.7,
        side_betting=(0, 0, 0, 0.1, 0.5),
        buy_ins=(6, 10, 12),
        share_with_chips=0.15,
        seconds_a_hand=28,
        seconds_a_patron=5,
        supervision=Supervision(0.9, 0.15, 0.12, 4, 0.75, 0.25),
    ),
)
HELD_OUT = (
    Style(
        "holiday crowd",
        hands_a_day=750,
        crowd=1.5,
        mean_stay=40,
        share_with_card=0.6,
        usual_with_card=(1, 2, 2, 4, 10),
        usual_without_card=(1, 1, 2, 4),
        stay_without_card=0.7,
        stakes=(0.5, 1, 1, 1, 3),
        press=1.25,
        sits_out=0.1,
        follows=(0.5, 0.9),
        share_loyal=0.2,
        side_betting=(0, 0, 0.15, 0.45),
        buy_ins=(6, 12, 18),
        seconds_a_hand=38,
        seconds_a_patron=4.5,
        supervision=Supervision(0.7, 0.1, 0.2, 5, 0.72, 0.22),
    ),
    Style(
        "slow salon",
        hands_a_day=450,
        crowd=0.55,
        mean_stay=110,
        share_with_card=0.88,
        usual_with_card=(2, 3, 6, 12, 30),
        usual_without_card=(2, 2, 4, 6),
        stakes=(0.5, 1, 1, 2, 3),
        press=2,
        sits_out=0.28,
        follows=(0.7, 0.98),
        share_loyal=0.05,
        side_betting=(0, 0, 0.05, 0.3),
        buy_ins=(20, 25, 40),
        share_with_chips=0.35,
        seconds_a_hand=65,
        seconds_a_patron=7,
        supervision=Supervision(0.95, 0.3, 0.12, 3, 0.65, 0.15),
    ),
    Style(
        "flat bettors",
        hands_a_day=650,
        crowd=0.9,
        mean_stay=60,
        share_with_card=0.65,
        usual_with_card=(1, 1, 2, 4, 6),
        usual_without_card=(1, 1, 2, 2),
        stay_without_card=0.85,
        stakes=(1, 1, 1, 1, 1, 2),
        sits_out=0.04,
        follows=(0.0, 0.5),
        share_loyal=0.75,
        side_betting=(0, 0, 0, 0.08, 0.35),
        buy_ins=(8, 10, 15),
        share_with_chips=0.1,
        seconds_a_hand=32,
        seconds_a_patron=3,
        supervision=Supervision(0.85, 0.15, 0.15, 6, 0.78, 0.25),
    ),
)
