import operator
import pickle
import subprocess
import sys

import numpy as np
import pytest

import plansight as ps
from plansight.domains.pictures import painter


@pytest.fixture(scope="module")
def model():
    return ps.compile("blocks", params={"blocks": 3})


def test_an_item_depends_on_seed_split_epoch_and_number(model):
    pictures = ps.Pictures(model, 50, noise=0.02)
    items = list(pictures)
    assert len({item["image"].tobytes() for item in items}) == 50
    assert np.bincount([item["state"] for item in items]).min() >= 2
    assert all(set(np.array(model.atoms)[item["atoms"] > 0]) == model.graph().atoms(item["state"]) for item in items)
    copy = pickle.loads(pickle.dumps(pictures))
    assert (copy[-1]["image"] == items[49]["image"]).all()
    copy.set_epoch(1)
    for other in copy, ps.Pictures(model, 50, noise=0.02, seed=1), ps.Pictures(model, 50, noise=0.02, split="test"):
        assert (other[0]["image"] != items[0]["image"]).any()


def test_traces_have_one_length_and_follow_the_graph(model):
    graph = model.graph()
    for item in ps.Pictures(model, 5, length=12, actor="goal"):
        assert item["image"].shape == (12, 3, 48, 48) and graph.is_goal[item["state"][-1]]
        assert all(a == b or graph.to_scipy()[a, b] for a, b in zip(item["state"], item["state"][1:], strict=False))


def test_a_registered_renderer_travels_with_it(model, monkeypatch):
    monkeypatch.setitem(painter.REGISTERED, model.origin.domain_name, operator.attrgetter("pen"))
    sent = pickle.dumps(ps.Pictures(model, transform=np.asarray))
    monkeypatch.undo()
    assert not np.ptp(pickle.loads(sent)[0]["image"], axis=(0, 1)).any(), "it draws nothing"


@pytest.mark.parametrize(
    ("options", "message"),
    [({"ocluded": 1}, "did you mean 'occluded'"), ({"drop": 0.1}, "give their length"), ({"n": 0}, "n must be")],
)
def test_options_are_checked_at_once(model, options, message):
    with pytest.raises(ps.InputError, match=message):
        ps.Pictures(model, **options)


def test_it_needs_no_pytorch():
    script = "import plansight as ps, sys; ps.Pictures('hanoi')[0]; assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.heavy
@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_workers_of_a_data_loader_share_the_items_out(model, start):
    import torch
    from torch.utils.data import DataLoader

    pictures, epochs = ps.Pictures(model, 64, noise=0.02), []
    loader = DataLoader(pictures, batch_size=8, num_workers=2, multiprocessing_context=start)
    for epoch in range(2):
        pictures.set_epoch(epoch)
        epochs.append(torch.cat([batch["image"] for batch in loader]))
        assert epochs[-1].equal(torch.cat([batch["image"] for batch in DataLoader(pictures, batch_size=5)]))
    assert len(torch.cat(epochs).unique(dim=0)) == 128
    traces = ps.Pictures(model, 4, length=3, transform=np.array)
    assert next(iter(DataLoader(traces, batch_size=4)))["image"].shape == (4, 3, 48, 48, 3)
