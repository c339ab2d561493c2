"""Rebuild the vision model that `plansight demo` runs: python examples/train_demo_model.py"""

import tempfile

import plansight as ps
from plansight.api import demo

with tempfile.TemporaryDirectory() as folder:
    ps.dataset(demo.MODEL, folder, per_state=10, traces=0, **demo.STYLE)
    print(ps.train(folder, str(demo.VISION), scale=0.25, steps=1200))
