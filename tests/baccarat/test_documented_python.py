import doctest
from pathlib import Path


def test_the_examples_in_the_maths_page_run_as_shown():
    result = doctest.testfile(str(Path(__file__).parents[2] / "docs" / "maths.md"), module_relative=False)
    assert (result.failed, result.attempted) == (0, 7)
