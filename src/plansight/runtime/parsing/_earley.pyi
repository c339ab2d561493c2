from plansight.compiler.sentences.rules import Rules
from plansight.support.arrays import Floats

class Chart:
    def __init__(self, rules: Rules, biases: Floats, prior: bool, summing: bool) -> None: ...
