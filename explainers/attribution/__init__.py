"""Shapley values: a change in a function's outputs, split over its inputs."""

from explainers.attribution.estimate import shapley
from explainers.attribution.grouping import Grouping
from explainers.attribution.regression import fewest_evaluations
from explainers.attribution.result import Attribution

__all__ = ["Attribution", "Grouping", "fewest_evaluations", "shapley"]
