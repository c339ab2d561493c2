from plansight.arrays import Words
from plansight.compiler._successors import Successors

def has_more_states(successors: Successors, initial: Words, most: int) -> bool: ...
