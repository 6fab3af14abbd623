def usual_events() -> list[str]:
    """The default of a trigger's `events`. The first migration imports it from this module."""
    return ["label", "mention"]
