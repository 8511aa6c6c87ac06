from tables.baccarat import Ending, Winner, parse_winner, roads_of
from tables.baccarat.roads import pairs_of


def roads(results):
    return roads_of(map(parse_winner, results))


def places(road):
    return [cell[:2] for cell in road]


def colours(road):
    return "".join(mark.colour[0] for mark in road)


def test_the_bead_plate_shows_every_hand_down_each_column():
    plate = roads("BPTBBPT").bead_plate
    assert places(plate) == [(0, 0), (0, 1), (0, 2), (0, 3), (0, 4), (0, 5), (1, 0)]
    assert plate[2].winner == "tie"


def test_ties_count_on_the_latest_cell_and_opening_ties_on_the_first():
    assert roads("TTBTBPTT").big_road == [(0, 0, "banker", 3), (0, 1, "banker", 0), (1, 0, "player", 2)]
    assert roads("TT").big_road == roads("").big_road == []


def test_a_long_streak_turns_right_and_the_next_turns_above_it():
    road = places(roads("B" * 8 + "P" * 7 + "B").big_road)
    assert road[5:8] == [(0, 5), (1, 5), (2, 5)]
    assert road[8:] == [(1, 0), (1, 1), (1, 2), (1, 3), (1, 4), (2, 4), (3, 4), (2, 0)]


def test_the_derived_roads_begin_when_there_is_something_to_compare():
    assert roads("BPP").big_eye_boy == [(0, 0, "blue")]
    assert roads("BP").big_eye_boy == roads("BPP").small_road == []
    chop = roads("BPBPBP")
    assert [colours(road) for road in chop[2:]] == ["rrrr", "rrr", "rr"]


def test_the_derived_roads_of_a_worked_shoe():
    worked = roads("BBPPPBPPTBBBB")  # Streaks of 2, 3, 1, 2 and 4.
    assert colours(worked.big_eye_boy) == "rbbbbbrbr"
    assert colours(worked.small_road) == "brbbrr"
    assert colours(worked.cockroach_pig) == "rrrrb"
    assert places(worked.small_road) == [(0, 0), (1, 0), (2, 0), (2, 1), (3, 0), (3, 1)]


def test_the_derived_roads_go_by_streak_lengths_and_not_by_the_bent_drawing():
    assert colours(roads("B" * 8 + "P" * 10).big_eye_boy) == "rrrrrrrbr"


def test_a_pair_marks_its_bead_and_on_the_big_road_a_ties_pair_marks_the_cell_that_counts_it():
    endings = [
        Ending(Winner.TIE, player_pair=True),
        Ending(Winner.BANKER, player_pair=True, banker_pair=False),
        Ending(Winner.PLAYER),
        Ending(Winner.TIE, banker_pair=True),
    ]
    assert pairs_of(endings).bead_plate == [(0, 0, "player"), (0, 1, "player"), (0, 3, "banker")]
    assert pairs_of(endings).big_road == [(0, 0, "player"), (1, 0, "banker")]
    assert pairs_of(endings[:1]) == ([(0, 0, "player")], [])
