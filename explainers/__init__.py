"""Explanations of behaviour: manoeuvres in tracks, and Shapley values of any function."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from explainers.attribution import Attribution, shapley

__all__ = ["Attribution", "shapley"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that importing `explainers.errors` does not import numba.
    if name in __all__:
        from explainers import attribution

        return getattr(attribution, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
