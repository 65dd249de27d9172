"""The same sheet, settings and seed give the fills that they gave in the release."""

import pytest

from tests.released.cases import CASES
from tests.released.make_outputs import stored_outputs

EXPECTED = stored_outputs()
# In standard deviations of the column. Processors differ in the last bits of single precision.
TOLERANCE = 1e-3


def test_no_stored_case_was_dropped():
    assert list(CASES) == list(EXPECTED)


@pytest.mark.parametrize("name", CASES)
def test_a_seeded_run_gives_what_it_gave_in_the_release(name):
    found, expected = CASES[name](), EXPECTED[name]
    assert found.keys() == expected.keys()
    for part, values in expected.items():
        assert found[part] == pytest.approx(values, abs=TOLERANCE, nan_ok=True), part
