import json

import numpy as np
import pytest
from PIL import Image

import plansight as ps
from plansight.runtime.evidence.s3e import probabilities

BINARY = {"type": "binary", "true_label": "Yes", "false_label": "No"}


def prediction(yes, no, null=0.0, **more):
    return {"masses": {"No": no, "Yes": yes}, "null_mass": null, "answers": BINARY, "probability_override": None} | more


def saved(**predictions):
    return {"format_version": 1, "predictions": predictions}


def test_masses_become_probabilities():
    colour = {"masses": {"Red": 0.3, "blue": 0.1}, "null_mass": 0, "answers": {"type": "categorical"}}
    record = saved(
        a=prediction(0.06, 0.02),
        unsure=prediction(0.1, 0.2, null=0.3, probability_override=0.9),
        silent=prediction(0, 0),
        calibrated=prediction(0.9, 0.1, probability_override=0.6),
        **{"colour(x)": colour},
    )
    wanted = {"a": 0.75, "calibrated": 0.6, "(colour x red)": 0.75, "(colour x blue)": 0.25}
    assert probabilities(record) == pytest.approx(wanted)


def test_predictions_may_stand_in_a_log_of_the_users_own():
    seen = saved(**{"holding(a)": prediction(0.3, 0.001)})
    for record in {"frame": 1} | seen, {"frame": 1, "probs": seen}, {"frame": 1, "predictions": seen["predictions"]}:
        assert ps.align("blocks", [None, record], start="init").plan == ["(pick-up a)"]


@pytest.mark.parametrize(
    ("record", "message"),
    [
        (saved() | {"format_version": 2}, "format 2"),
        (saved(handempty=prediction(-1, 2)), "masses of 'handempty'"),
        (saved(handempty=prediction("0.5", 2)), "masses of 'handempty'"),
        (saved(handempty={"masses": {}}), "'handempty' is not an s3e prediction"),
        (saved(handempty=prediction(1, 0, answers={"type": "Binary"})), "of type 'binary' or 'categorical'"),
        (saved() | {"predictions": []}, "a prediction for each atom"),
    ],
)
def test_damage_is_named_with_its_line(record, message, tmp_path):
    (path := tmp_path / "seen.jsonl").write_text(
        f"{json.dumps(saved(handempty=prediction(1, 0)))}\n{json.dumps(record)}"
    )
    with pytest.raises(ps.InputError, match=f"seen.jsonl:2: .*{message}"):
        ps.align("blocks", path)


@pytest.mark.heavy
@pytest.mark.filterwarnings("ignore::s3e.UnmatchedAnswerWarning")
def test_the_librarys_objects_and_files(run, tmp_path):
    import s3e

    model, rng = ps.compile("blocks", params={"blocks": 3}), np.random.default_rng(0)
    truth = ps.sample(model, agent="random", length=9, seed=0).states

    class Squinting(s3e.VLMBackend):
        """A picture's width says which frame it is."""

        def query(self, images, prompt, *_, **__):
            yes = (
                rng.uniform(0.45, 1)
                if model.find_atom(prompt) in true_in[images[0].width - 1]
                else rng.uniform(0, 0.55)
            )
            masses = {"true": 0.4 * yes, "false": 0.4 * (1 - yes), "unknown": 0.5 * (rng.random() < 0.1)}
            return s3e.VLMOutput({} if rng.random() < 0.05 else masses)

    true_in = [set(map(model.find_atom, state)) for state in truth]
    estimator = s3e.SemanticStateEstimator.from_pddl(*model.origin.texts, vlm=Squinting(), null_tokens=["unknown"])
    live = [estimator.estimate([Image.new("RGB", (frame + 1, 1))]) for frame in range(len(truth))]
    live[2] = s3e.PredictionSet({name: p.with_probability(p.probability**2) for name, p in live[2].items()})
    assert any(p.null_dominated for p in live[0].values())
    wanted = ps.align(model, [{n: p.probability for n, p in f.items() if p.has_answer} for f in live], stay=0)
    assert wanted.states == truth

    dicts = [frame.to_dict() for frame in live]
    (tmp_path / "all.json").write_text(json.dumps(dicts, indent=2))
    (tmp_path / "all.jsonl").write_text("\n".join(map(json.dumps, dicts)))
    (tmp_path / "one.json").write_text(json.dumps(dicts[0], indent=2))
    for form in live, iter(live), dicts, list(map(dict, live)), tmp_path / "all.json", tmp_path / "all.jsonl":
        assert ps.align(model, form, stay=0).log_probability == pytest.approx(wanted.log_probability)
    assert len(ps.align(model, tmp_path / "one.json")) == 1 and len(ps.align(model, [live, live])) == 2
    tracker = ps.Tracker(model, stay=0)
    assert [tracker.update(frame) for frame in (*live[:5], *dicts[5:])][-1].state == truth[-1]
    given = ("blocks", "--param", "blocks=3", "--obs", "all.jsonl", "--stay", 0)
    assert run("align", *given, "--json")["indices"] == wanted.indices.tolist()
    assert json.loads(run("align", *given, "--follow").stdout.splitlines()[-1])["index"] == wanted.indices[-1]
