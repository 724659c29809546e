"""The two privacy plans. Each is frozen, and ties clipping, noise and accounting together."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from heedful.errors import InputError
from heedful.privacy.dp_sgd import DpSgd
from heedful.privacy.whole_device import WholeDevice

__all__ = ["PLANS", "DpSgd", "Plan", "WholeDevice", "plan_from_dict", "plan_to_dict"]

Plan = WholeDevice | DpSgd
PLANS: Mapping[str, type[Plan]] = {"whole-device": WholeDevice, "dp-sgd": DpSgd}


def plan_to_dict(plan: Plan) -> dict[str, Any]:
    name = next(name for name, kind in PLANS.items() if isinstance(plan, kind))
    return {"name": name, **asdict(plan)}


def plan_from_dict(fields: Mapping[str, Any]) -> Plan:
    try:
        return PLANS[fields["name"]](**{k: v for k, v in fields.items() if k != "name"})
    except (KeyError, TypeError, IndexError) as error:
        raise InputError(
            f"a plan must be named {' or '.join(PLANS)}, and hold only that plan's settings"
        ) from error
