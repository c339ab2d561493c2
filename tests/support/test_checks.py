"""One kind of mistake in an option gets one message, whichever verb it is given to."""

import numpy as np
import pytest

import plansight as ps
from plansight.support.checks import require_count, require_probability

SCENE = {"places": {"desk": [0, 0], "door": [3, 0]}}


def test_numbers_of_any_type_are_taken_and_nan_is_not():
    assert require_count("n", np.uint8(3), most=3) == 3
    require_probability("stay", np.float32(1))
    for wrong in True, 2.0, "2", 0, 4:
        with pytest.raises(ps.InputError, match="n must be"):
            require_count("n", wrong, most=3)
    for wrong in np.nan, -0.1, 1.1, "0.5", 10**400:
        with pytest.raises(ps.InputError, match="stay must be a probability from 0 to 1"):
            require_probability("stay", wrong)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ps.sample("blocks", seed=-1), "seed must be a whole number"),
        (lambda: ps.Layout(SCENE).tree.sample(-1), "seed must be a whole number"),
        (lambda: ps.recognize("office", [], depth=101), "depth must be at most 100"),
        (lambda: ps.recognize("office", [], depth=101, scene=SCENE), "depth must be at most 100"),
        (lambda: ps.recognize("office", [], mised=0.1), "no option 'mised'; .* did you mean 'missed'"),
        (lambda: ps.Tracker("office", mised=0.1), "no option 'mised'; .* did you mean 'missed'"),
        (lambda: ps.fit("blocks", [{"on(a,b)": 0.9}], goals=["(on a b)"]), "must be a list of frames"),
    ],
)
def test_wrong_options_are_named(call, message):
    with pytest.raises(ps.InputError, match=message):
        call()
