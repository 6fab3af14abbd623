"""Which of the agent's tools wait for a person."""

from collections.abc import Sequence

from pullsmith_wire.protocol import BROWSER

# Asking about one tool would be worth nothing if the agent could do the same with another.
_CAN_DO_THE_SAME = {
    "write": ("edit", "bash"),
    "edit": ("write", "bash"),
    "read": ("bash", BROWSER),
}


def gated_tools(named: Sequence[str]) -> list[str]:
    others = (other for name in named for other in _CAN_DO_THE_SAME.get(name, ()))
    return list(dict.fromkeys([*named, *others]))
