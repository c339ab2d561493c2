from plansight.compiler._successors import Successors
from plansight.support.arrays import Words

def has_more_states(successors: Successors, initial: Words, most: int) -> bool: ...
