"""Fits Pi's compaction to a small context window. Its defaults assume a large one."""

from typing import Any

# Pi's defaults: it compacts when this much is left, and keeps this much of the conversation.
_RESERVED, _KEPT = 16_384, 20_000
# Pi takes this off the room for each answer, whatever the window.
_PI_MARGIN = 4096
_INSTRUCTIONS = 3000
_SMALLEST_KEPT = 500


def fit_to_window(model: dict[str, Any]) -> tuple[dict[str, Any], dict[str, int]]:
    """The model as Pi is to see it, and its compaction settings if the defaults do not fit.

    An eighth of the window is kept for the answer, and another eighth, up to Pi's own margin, for
    miscounting. That margin is no setting, so Pi is told of a window that is larger by the excess.
    """
    window = model["contextWindow"]
    eighth = window // 8
    if _PI_MARGIN + eighth >= _RESERVED:
        return model, {}
    shown, reserved = window + max(_PI_MARGIN - eighth, 0), _PI_MARGIN + eighth
    # With a third kept, there is room for a summary and for real work before the next compaction.
    kept = min(max((shown - reserved - _INSTRUCTIONS) // 3, _SMALLEST_KEPT), _KEPT)
    return model | {"contextWindow": shown}, {"reserveTokens": reserved, "keepRecentTokens": kept}
