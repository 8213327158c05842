"""Finding plans, through an index that is made from their text and their events, and can be made again at any time."""

from workplans.plans.search.finding import find
from workplans.plans.search.indexing import catch_up, index, rebuild, start_over, wrongly_indexed
from workplans.plans.search.tables import TABLE

__all__ = ["TABLE", "catch_up", "find", "index", "rebuild", "start_over", "wrongly_indexed"]
