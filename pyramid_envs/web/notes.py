"""What a review or a policy says of a move, in one form for the page."""

from pyramid_envs.evaluation.review.verdicts import GRADES, Verdict
from pyramid_envs.kit.drawing.scene import Move
from pyramid_envs.kit.position import Header
from pyramid_envs.kit.seats import lowest_return
from pyramid_envs.render.figures import percent, signed
from pyramid_envs.render.opinion import Opinion
from pyramid_envs.web.frames import Json

_SIGNS = {"blunder": "??", "mistake": "?", "inaccuracy": "?!", "slip": "\N{BULLET}"}
_DISAGREEMENT = {"kind": "disagreement", "sign": "\N{NOT EQUAL TO}"}
_AGREEMENT = "The policy agrees."
LEGEND = {
    "ranking": "Costliest decisions",
    "grades": [
        {"kind": grade, "sign": _SIGNS[grade], "least": f"{least:.0%}"}
        for grade, least in GRADES.items()
    ],
}


def verdict_note(verdict: Verdict) -> Json:
    grade, cost = verdict.grade, percent(verdict.loss)
    if round(verdict.loss, 3):
        remark = f"{(grade or 'close').capitalize()}: {verdict.best} is better by {cost}."
    else:
        remark = "As good as any move." if len(verdict.alternatives) > 1 else "The only move."
    return {
        "number": verdict.number,
        "seat": verdict.seat,
        "played": verdict.played,
        "preferred": verdict.best,
        "remark": remark,
        "mark": grade and {"kind": grade, "sign": _SIGNS[grade]},
        "alternatives": [_row(move, percent(c), c) for move, c in verdict.alternatives.items()],
        "loss": verdict.loss,
        "cost": cost,
        "chances": verdict.chances,
        "figures": [percent(chance) for chance in verdict.chances],
    }


def opinion_note(number: int, move: Move[Header], opinion: Opinion) -> Json:
    disagrees = opinion.disagrees_with(move.name)
    gap, of_what = _gap(move, opinion) if disagrees else (None, "")
    cost = "" if gap is None else percent(gap)
    margin = cost and f", by {cost} in {of_what}"
    remark = f"The policy prefers {opinion.favourite}{margin}." if disagrees else _AGREEMENT
    if opinion.value is not None:
        remark += f" Value for {move.mover}: {signed(opinion.value)}"
    rows = {name: _row(name, percent(p), p) for name, p in opinion.probabilities.items()}
    rows |= {name: _row(name, signed(v), (v + 1) / 2) for name, v in opinion.move_values.items()}
    for name in (opinion.favourite, move.name):
        rows.setdefault(name, _row(name, "", 0))
    return {
        "number": number,
        "seat": move.seat,
        "played": move.name,
        "preferred": opinion.favourite,
        "remark": remark,
        "mark": _DISAGREEMENT if disagrees else None,
        "alternatives": list(rows.values()),
        "loss": gap,
        "cost": cost,
    }


def _gap(move: Move[Header], opinion: Opinion) -> tuple[float | None, str]:
    """How far the favourite is ahead of the move played, from 0 to 1, and in what."""
    if odds := opinion.probabilities:
        return odds[opinion.favourite] - odds[move.name], "probability"
    if values := opinion.move_values:
        played = values.get(move.name, min(values.values()))  # a search tries its worst last
        return (values[opinion.favourite] - played) / (1 - lowest_return(move.before)), "chances"
    return None, ""


def _row(name: str, figure: str, share: float) -> Json:
    """`share` is only the length of a bar."""
    return {"name": name, "figure": figure, "share": round(share, 3)}
