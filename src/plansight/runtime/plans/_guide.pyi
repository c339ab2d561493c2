from plansight.compiler.tasks._networks import Networks
from plansight.support.arrays import Floats

class Guide:
    def __init__(self, networks: Networks, traits: Floats) -> None: ...
