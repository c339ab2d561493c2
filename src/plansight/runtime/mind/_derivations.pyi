from plansight.compiler.tasks._progression import Progression

def list_derivations(
    progression: Progression, depth: int, least: float, limit: int, budget: int
) -> tuple[list[tuple[int, float, list[int]]], bool] | None: ...
