"""Between Gymnasium's spaces and flat arrays.

Only the two `describe_` functions see a space. The rest work from the specs, so a saved policy can
use them without its env.
"""

from envs.adapter.actions import (
    action_mask_of,
    describe_action,
    from_env_action,
    to_env_action,
    to_env_actions,
)
from envs.adapter.observations import (
    describe_observation,
    flatten_observation,
    unflatten_observation,
)

__all__ = [
    "action_mask_of",
    "describe_action",
    "describe_observation",
    "flatten_observation",
    "from_env_action",
    "to_env_action",
    "to_env_actions",
    "unflatten_observation",
]
