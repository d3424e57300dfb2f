"""Plain sentences in physical units."""

from __future__ import annotations

import math
import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from envs.game import Floats
from explainers.attribution.result import Doubles
from rl_service.explain.decision import Decision
from rl_service.explain.inputs import Input

BARELY_MOVED = 0.02  # of an output's range
NOTABLE_SHARE = 0.05
MAIN_SHARE = 0.4
QUESTION = "whether "  # how the phrase of a yes-or-no feature starts
_DISTANCE = re.compile("the distance (?:from (.+?) )?to (.+)")


class Context(NamedTuple):
    typical: bool  # the baseline is a background set
    held: bool  # some features are held
    forced: str  # what an action mask did, or nothing
    kept: str  # a discrete choice that did not change, or nothing


def readings(inputs: list[Input], baselines: Floats, x: Floats) -> Doubles:
    """(inputs, 2): each single feature's physical value at the baseline and in x."""
    observed = np.stack([baselines.mean(axis=0), x], axis=1).astype(np.float64)
    physical = np.full((len(inputs), 2), np.nan)
    for row, each in enumerate(inputs):
        if feature := each.feature:
            physical[row] = observed[each.places[0]] * feature.scale + feature.offset
            if feature.wraps and len(baselines) > 1:
                angles = baselines[:, each.places[0]] * feature.scale + feature.offset
                radians = math.tau / _full_turn(feature.unit)
                physical[row, 0] = np.angle(np.exp(1j * radians * angles).mean()) / radians
    return physical


def quantity(value: float, unit: str, extra_digits: int = 0) -> str:
    if unit == "m" and abs(value) >= 999.5:
        value, unit = value / 1000, "km"
    elif unit.startswith("rad"):
        value, unit = round(math.degrees(value), 2), unit.replace("rad", "°")
    # Observations are float32 of order one, so a smaller number is only their rounding.
    value = round(value, 6) + 0.0
    digits = extra_digits + (3 if abs(value) >= 10 else 2)
    number = f"{value:,.0f}" if abs(value) >= 999.5 else f"{value:.{digits}g}"
    return f"{number}{'' if unit[:1] in ('', '°') else ' '}{unit}".replace("-", "−")


def reading(before: float, after: float, unit: str) -> str:
    """With enough digits to tell the two apart."""
    for extra_digits in range(3):
        ends = [quantity(value, unit, extra_digits) for value in (before, after)]
        if ends[0] != ends[1]:
            break
    return " → ".join(ends)


def spoken(label: str) -> str:
    """A manoeuvre's or a choice's name in a sentence."""
    if re.fullmatch(r"[-\d(), ]+", label):
        return f"action {label}"
    return {"split_s": "split-S", "immelmann": "Immelmann"}.get(label, label.replace("_", " "))


def mention(agent: str) -> str:
    """A pattern for an agent's name in a phrase."""
    return rf"(?:the )?(?<![\w-]){re.escape(agent)}(?![\w-])"


def from_its_side(phrase: str, agent: str) -> str:
    """For lead, "the speed of lead" is "its speed", and "from lead to blue" "from it to blue"."""
    name = mention(agent)
    owned = rf"\bthe ((?:(?!(?:of|from|to|the|that|is|lies) )\w+ )+?)of {name}(?! and)"
    phrase = re.sub(owned, lambda match: f"its {match[1].rstrip()}", phrase)
    return re.sub(rf"(?<= ){name}", "it", phrase)


def with_sentence(decision: Decision, context: Context) -> Decision:
    switch = decision.switch
    when = f"step {switch.step}" if switch.time_s is None else f"{switch.time_s:g} s"
    event = f"At {when} {decision.agent} went from {spoken(switch.old)} to {spoken(switch.new)}"
    return replace(decision, sentence=f"{event}{_why(decision, context)}.")


def _why(decision: Decision, context: Context) -> str:
    if context.forced:
        return f", because {context.forced}"
    if context.kept:
        return f", while it went on choosing {context.kept}"
    if decision.moved < BARELY_MOVED:
        if context.held:
            return "; the features that are not held barely changed its action"
        return ", with almost the same action as " + ("usual" if context.typical else "before")
    shares, inputs = decision.shares, decision.inputs
    ranked = [row for row in np.argsort(-shares) if shares[row] >= NOTABLE_SHARE]
    # "It turned because it was turning" tells nothing, so causes outside the agent lead.
    reasons = [row for row in ranked if not inputs[row].is_own_action] or ranked
    reasons = reasons or [shares.argmax()]
    reasons = [row for row in reasons[:2] if shares[row] >= shares[reasons[0]] / 2]
    clauses = " and ".join(_clause(decision, row, context) for row in reasons)
    if shares.max() > shares[reasons[0]]:
        return f", because {clauses}, and its own last action carried the change on"
    return f", {'mainly' if shares[reasons].sum() >= MAIN_SHARE else 'partly'} because {clauses}"


def _clause(decision: Decision, row: int, context: Context) -> str:
    cause, (before, after) = decision.inputs[row], decision.readings[row]
    phrase, feature = from_its_side(cause.phrase, decision.agent), cause.feature
    if feature is None:
        return f"{phrase} {'was unusual' if context.typical else 'changed'}"
    of_an_older_frame = phrase.endswith(" earlier")
    if phrase.startswith(QUESTION):
        if of_an_older_frame:
            return f"{phrase} changed"
        return _answer(phrase.removeprefix(QUESTION), after > before)
    now = quantity(after, feature.unit)
    if context.typical:
        return f"{phrase} was {now}, against {quantity(before, feature.unit)} on average"
    change, verb = after - before, "rose" if after > before else "fell"
    if feature.wraps:
        change, verb = math.remainder(change, _full_turn(feature.unit)), "swung"
    size = quantity(abs(change), feature.unit)
    if not of_an_older_frame and (ends := _DISTANCE.fullmatch(phrase)):
        return f"{_movement(ends[1] or 'it', ends[2], size, change < 0)} (now {now})"
    return f"{phrase} {verb} by {size} (to {now})"


def _movement(origin: str, end: str, size: str, closer: bool) -> str:
    if end == "it":
        origin, end = end, origin
    if closer:
        return f"{end} came {size} closer" + ("" if origin == "it" else f" to {origin}")
    return f"{end} got {size} further " + ("away" if origin == "it" else f"from {origin}")


def _answer(fact: str, yes: bool) -> str:
    if " is " in fact:
        return fact.replace(" is ", " is now " if yes else " is no longer ", 1)
    return f"now {fact}" if yes else f"it is no longer so that {fact}"


def _full_turn(unit: str) -> float:
    return 360 if unit in ("deg", "°") else math.tau
