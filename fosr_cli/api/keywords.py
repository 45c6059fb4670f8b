"""The keywords that every function that rewires takes, declared once."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any, Literal, TypedDict, TypeVar, get_args

Function = TypeVar("Function", bound=Callable[..., Any])


class RewireOptions(TypedDict, total=False):
    """The flags of `fosr rewire`, with underscores. None stands for one left out."""

    seed: int | None
    jobs: int | None
    target_gap: float | None
    components: Literal["auto", "all", "largest"] | None
    # Weights, and what added edges hold
    weight: str | None
    merge: Literal["sum", "max"] | None
    new_weight: float | None
    fill: Mapping[str, Any] | None
    relation_name: str | None
    relation_value: int | None
    no_relation: bool | None
    # Allowed pairs
    allow: Any
    max_hops: int | None
    max_per_node: int | None
    across: str | None
    within: str | None
    # FoSR
    update: Literal["converged", "power"] | None
    power_iterations: int | None
    # SDRF
    tau: float | None
    remove_above: float | None
    # DIGL
    alpha: float | None
    eps: float | None
    top_k: int | None
    replace: bool | None
    # BORF
    batches: int | None
    remove: int | None
    # LASER
    hops: int | None
    share: float | None


def showing_keywords(function: Function) -> Function:
    """Spell out `**options: Unpack[...]` in the signature, so that `help` and notebooks show what editors do."""
    signature = inspect.signature(function)
    *named, options = signature.parameters.values()
    keywords = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
        for name, kind in get_args(options.annotation)[0].__annotations__.items()
        if name not in signature.parameters
    ]
    function.__signature__ = signature.replace(parameters=[*named, *keywords])  # type: ignore[attr-defined]
    return function
