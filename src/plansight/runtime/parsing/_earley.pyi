from plansight.arrays import Floats
from plansight.compiler.sentences.rules import Rules

class Chart:
    def __init__(self, rules: Rules, biases: Floats, prior: bool, summing: bool) -> None: ...
