"""The reward parts of `swarm`. Stages choose among them by their weights."""

from envs.compiling import inlined
from envs.game import Floats
from envs.plane import edge_distance, length
from envs.swarm.state import Craft, Rules

# The first seven weights are the arena's published ones. An enemy pays only when it is first found,
# and `search` and `pursuit` sum to the ground gained, so nothing pays for dragging a fight out.
WEIGHTS = {
    "detect": 10.0,
    "detector_detect": 20.0,
    "hit": 100.0,
    "lost": 100.0,
    "valid_shot": 10.0,
    "invalid_shot": 10.0,
    "result": 100.0,
    "edge": 0.02,
    "search": 5.0,
    "pursuit": 5.0,
}
(
    DETECT,
    DETECTOR_DETECT,
    HIT,
    LOST,
    VALID_SHOT,
    INVALID_SHOT,
    RESULT,
    EDGE,
    SEARCH,
    PURSUIT,
) = range(len(WEIGHTS))
PARTS = tuple(WEIGHTS)
TOTAL = 2.0  # a total win or loss, beside 1 for one on survivors


@inlined
def pay_position(
    parts: Floats, own: Craft, enemy_m: complex, before_m: float, rules: Rules
) -> None:
    """Fill one unit's `parts`. Its nearest enemy was `before_m` away, and is now at `enemy_m`.

    Closing in counts as search beyond a fighter's radar range, and as pursuit within it.
    """
    radar_m, after_m = rules.fighter.radar.range_m, length(enemy_m - own.position_m)
    parts[SEARCH] = (max(before_m, radar_m) - max(after_m, radar_m)) / radar_m
    parts[PURSUIT] = (min(before_m, radar_m) - min(after_m, radar_m)) / radar_m
    parts[EDGE] = min(edge_distance(own.position_m, rules.corner_m) / rules.edge_m - 1.0, 0.0)


@inlined
def pay_loss(parts: Floats) -> None:
    """A lost unit's own result is a total loss. Otherwise it would gain by dying before the end."""
    parts[LOST] = -1.0
    parts[RESULT] = -TOTAL
