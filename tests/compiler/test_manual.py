"""The manual says what the product does."""

import re
from pathlib import Path

import numpy as np
import pytest
from pddl_samples import ADL_DOMAIN, ADL_PROBLEM

import plansight as ps

DOCS = Path(__file__).parents[2] / "docs"


def test_the_example_plan(tmp_path):
    (tmp_path / "plan").write_text(re.search(r"```text\n(; .*?)```", (DOCS / "pddl.md").read_text("utf-8"), re.S)[1])
    assert ps.validate("blocks", tmp_path / "plan").length == 7


@pytest.mark.parametrize("given", [(ADL_DOMAIN, ADL_PROBLEM), ("household",)])
def test_every_stored_array_is_described(given, tmp_path):
    model = ps.compile(*given)
    model.graph()
    model.save(tmp_path / "model.npz")
    described = re.findall(r"`(?:names\.)?(\w+)`", (DOCS / "model-format.md").read_text("utf-8"))
    with np.load(tmp_path / "model.npz") as archive:
        assert {key.split(".")[-1] for key in archive} <= set(described)
