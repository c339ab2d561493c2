import pytest
from pddl_samples import PLAN, write


@pytest.fixture
def validate(run, tmp_path):
    def validate(lines, *options, status=0):
        (tmp_path / "plan.txt").write_text("\n".join(lines))
        return run("validate", *write(tmp_path), "--plan", "plan.txt", *options, status=status)

    return validate


def test_valid(validate):
    assert validate(PLAN).stdout == "valid: 4 actions, cost 4\n"
    assert validate(PLAN, "--json").items() >= {"valid": True, "reason": None, "step": None}.items()


def test_invalid(validate):
    lines = ["; a comment", PLAN[0], PLAN[2]]
    reason = "step 2 (line 3), (roll mid east): its precondition fails: (robot mid) is false"
    assert validate(lines, status=1).stdout == f"invalid: {reason}\n"
    assert validate(lines, "--json", status=1).items() >= {"valid": False, "reason": reason, "step": 2}.items()
    assert "the goal is not reached" in validate([], status=1).stdout


def test_bad_input(validate, run):
    assert "plan.txt:1:1: " in validate(["(lift apples"], status=2).stderr
    assert "missing.txt: cannot read" in run("validate", "blocks", "--plan", "missing.txt", status=2).stderr


def test_a_compiled_model(run, tmp_path):
    run("compile", *write(tmp_path), "--ground-only", "-o", "yard.npz")
    (tmp_path / "plan.txt").write_text("\n".join(PLAN))
    assert run("validate", "yard.npz", "--plan", "plan.txt", "--json")["valid"] is True
