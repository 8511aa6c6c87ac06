import doctest

from tests.support.paths import DOCS


def test_the_examples_in_the_maths_page_run_as_shown():
    result = doctest.testfile(str(DOCS / "maths.md"), module_relative=False)
    assert (result.failed, result.attempted) == (0, 7)


def test_the_example_of_pricing_an_offer_runs_as_shown():
    result = doctest.testfile(str(DOCS / "extending.md"), module_relative=False)
    assert (result.failed, result.attempted) == (0, 6)
