from casino.core.text import columns


def test_a_table_keeps_its_figures_as_written_and_gives_chinese_two_cells():
    rows = [["", "Card", "Win"], ["陈大文", "007", "1,200.00"], ["  Mei", "1e3", "1.50"]]
    assert columns(rows).splitlines() == [
        "        Card       Win",
        "陈大文   007  1,200.00",
        "  Mei    1e3      1.50",
    ]
