import pytest

from tests.support.cast import BANKER_WINS, PLAYER_WINS


@pytest.fixture
def keyed(clock, game, cage):
    """Ten hands, two minutes apart from 20:02, at a keyed table that closes at 20:20.

    P1 backs Banker on eight, with 100 and 300 in turn. P2 backs Banker with 100 on all, and so does a stranger with 50.
    """
    game.sit(1, "P1", buy_in="3000"), game.sit(2, "P2", buy_in="1000"), game.sit(3, buy_in="1000")
    for number in range(1, 11):
        clock(f"14 20:{2 * number:02}")
        first = [(1, "banker", "100" if number % 2 else "300")] if number <= 8 else []
        game.deal(BANKER_WINS if number % 2 else PLAYER_WINS, *first, (2, "banker", "100"), (3, "banker", "50"))
    game.close()
    cage.post(f"{game.path}/drop", counted="5000")
    return game
