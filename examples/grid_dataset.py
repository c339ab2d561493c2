"""A Grid dataset with a poor camera, and traces that look like video: python examples/grid_dataset.py DIR"""

import sys

import plansight as ps

model = ps.compile("grid", params={"rows": 2, "columns": 4, "objects": 2})
camera = {"pixels": 96, "occlusion": 0.1, "blur": 1.0, "lighting": 0.4, "noise": 0.05}
print(ps.dataset(model, sys.argv[1], per_state=2, traces=5, length=60, repeat=4, drop=0.1, **camera))
