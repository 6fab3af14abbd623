"""What each case took, and the totals."""

from pullsmith.cli.client.api import Json
from pullsmith.cli.client.terminal import one_line
from pullsmith.cli.client.wording import dollars
from pullsmith.cli.evaluation.cases import Case

_COUNTS = {
    "modelCalls": "Model calls",
    "toolCalls": "Tool calls",
    "failedCalls": "Failed",
    "repeatedCalls": "Repeated",
    "reflections": "Reflections",
    "tokens": "Tokens",
}
_LABELS = ("Case", "Status", "Verified")


def figures_of(case: Case, run: Json) -> Json:
    outputs = run["outputs"] | {"tokens": run["outputs"]["tokens"]["total"]}
    return {
        "name": case.name or one_line(case.task, 40),
        **{name: run[name] for name in ("id", "url", "status", "error")},
        "verified": outputs["verified"] is True,
        **{name: outputs[name] for name in (*_COUNTS, "cost")},
    }


def summarise(cases: list[Json]) -> Json:
    verified, costs = sum(case["verified"] for case in cases), [case["cost"] for case in cases]
    totals = {name: sum(case[name] for case in cases) for name in _COUNTS}
    return {
        "cases": cases,
        "totals": totals | {"cost": None if None in costs else round(sum(costs), 8)},
        "verified": verified,
        "shareVerified": verified / len(cases),
    }


def describe(summary: Json) -> str:
    cases = summary["cases"]
    rows = [
        [*_LABELS, *_COUNTS.values(), "Cost"],
        *([*_labels(case), *_numbers(case)] for case in cases),
        ["Total", "", "", *_numbers(summary["totals"])],
    ]
    share = f"Verified: {summary['verified']} of {len(cases)} ({summary['shareVerified']:.0%})"
    return f"{_table(rows)}\n\n{share}"


def _labels(case: Json) -> list[str]:
    return [one_line(case["name"], 40), case["status"], "yes" if case["verified"] else "no"]


def _numbers(figures: Json) -> list[str]:
    return [*(f"{figures[name]:,}" for name in _COUNTS), dollars(figures["cost"])]


def _table(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    cells = (f"{{:{'<' if i < len(_LABELS) else '>'}{width}}}" for i, width in enumerate(widths))
    layout = "  ".join(cells)
    return "\n".join(layout.format(*row) for row in rows)
