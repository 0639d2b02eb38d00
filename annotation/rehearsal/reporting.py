"""A rehearsal's result in words."""

from typing import Any

from annotation.rehearsal.running import Rehearsal, Script
from annotation.rehearsal.scoring import EARLY_PAGES
from annotation.stages import STAGES

ROW = "{:<15}{:>9}{:>10}{:>9}{:>8}{:>8}{:>10}{:>10}{:>8}"
HEADINGS = ("", "Settled", "Unsettled", "Votes", "Gold", "Hours", "Cost", "Accuracy", "Recall")


def totals(result: Rehearsal) -> dict[str, Any]:
    return {
        name: round(sum(getattr(stage, name) for stage in result.stages.values()), 2)
        for name in ("votes", "hours", "cost")
    }


def describe_rehearsal(result: Rehearsal, script: Script) -> str:
    lines = [
        f"A simulated study of {result.images:,} images, from the truth about "
        f"{result.images_with_truth:,}. Nothing was stored.",
        "",
        ROW.format(*HEADINGS),
    ]
    for name, stage in result.stages.items():
        counts = (stage.settled, stage.unsettled, stage.votes, stage.gold_answers)
        shares = (
            "-" if share is None else f"{share:.1%}" for share in (stage.accuracy, stage.recall)
        )
        cells = [*(f"{count:,}" for count in counts), f"{stage.hours:.1f}", f"{stage.cost:,}"]
        lines.append(ROW.format(STAGES[name].title, *cells, *shares))

    total = totals(result)
    paces = ", ".join(f"{seconds:g}" for seconds in result.seconds_per_answer.values())
    lines += [
        "",
        f"In all: {total['hours']:,.1f} hours, costing {total['cost']:,} at {script.hourly_wage} "
        f"an hour, before any fees. Seconds per answer, by stage: {paces}.",
        "",
        f"Suspended (in brackets: stopped by the test or within {EARLY_PAGES} pages):",
    ]
    for name, stage in result.stages.items():
        fates = (
            f"{kind} {fate.suspended} of {fate.took_part} ({fate.stopped_early})"
            for kind, fate in stage.workers.items()
        )
        lines.append(f"  {STAGES[name].title}: {', '.join(fates)}")
    if any(stage.unsettled for stage in result.stages.values()):
        lines += ["", "Some questions never settled: too few workers, pages or gold for the rules."]
    return "\n".join(lines)
