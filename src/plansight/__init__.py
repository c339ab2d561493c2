from plansight.compiler.model import Model
from plansight.grammar.sexpr import Source
def compile(d,p): return Model.from_pddl(Source.read(d),Source.read(p))
