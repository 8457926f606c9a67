"""Telling apart runs that bear one method's name, but are not alike."""

from collections.abc import Callable, Iterable, Sequence

from pyramid_training.experiments.sweeps.curves import Curve

# What a run's name gains, if another of that name differs in it. None says nothing.
_DIFFERENCES: tuple[Callable[[Curve], str | None], ...] = (
    lambda curve: f"release {curve.package_version or 'unknown'}",
    lambda curve: str(curve.budget or "no budget"),
    lambda curve: "extended" * curve.extended,
    lambda curve: {True: "likeliest move", False: "sampling", None: None}[curve.deterministic],
)


def separated(curves: Sequence[Curve]) -> list[Curve]:
    """With names that only like runs share, so that no others are pooled or joined over tasks."""
    for difference in _DIFFERENCES:
        curves = _renamed(curves, map(difference, curves))
    entries: dict[str, list[str]] = {}
    for curve in curves:
        if curve.method_id not in entries.setdefault(curve.method, []):
            entries[curve.method].append(curve.method_id)
    return _renamed(curves, (f"entry {1 + entries[x.method].index(x.method_id)}" for x in curves))


def _renamed(curves: Sequence[Curve], labels: Iterable[str | None]) -> list[Curve]:
    labelled, kinds = list(zip(curves, labels, strict=True)), dict[str, set[str | None]]()
    for curve, label in labelled:
        kinds.setdefault(curve.method, set()).add(label)
    return [
        curve.model_copy(update={"method": f"{curve.method} ({label})"})
        if label and len(kinds[curve.method] - {None}) > 1
        else curve
        for curve, label in labelled
    ]
