"""GIFs of cheapest solutions to Towers of Hanoi, from random states: python examples/hanoi_plans.py DIR"""

import sys

import plansight as ps

model = ps.compile("hanoi", params={"discs": 4, "pegs": 3})
print(ps.dataset(model, sys.argv[1], per_state=0, traces=10, actor="goal", pixels=192))
