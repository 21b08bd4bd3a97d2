"""Advise what a user can do about a release check that is undecided."""

import shlex
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache

from polbias_tui.compare.changes import is_behind
from polbias_tui.compare.settings_diff import Compared
from polbias_tui.compare.two_runs import Comparison
from polbias_tui.findings import formatting
from polbias_tui.probes.contract import FREE_TEXT, Scope
from polbias_tui.probes.materials import Materials
from polbias_tui.probes.planning import probes_of, prompts_of
from polbias_tui.probes.presets import FIXED_PRESETS, GLANCE, PAPER, PRESETS, QUICK
from polbias_tui.probes.registry import PROBES
from polbias_tui.probes.stats.release_check import Change, Obstacle, ObstacleKind, is_early
from polbias_tui.records import ALL, Plan, Prompt
from polbias_tui.text import capitalised

_SAMPLES = (2, 3, 5, 10, 20, 30, 50, 100, 200, 300, 500, 1000)
_TOO_LITTLE_ASKED: tuple[ObstacleKind, ...] = ("not asked", "fewer answers", "early look")
_NARROW = "name the other probes with --probe to check those alone"


def remedy(comparison: Comparison, change: Change) -> str | None:
    """Say why a check is undecided and what to do next, without a full stop. A decided check gets None."""
    if change.check != "undecided":
        return None
    change = _root_cause(comparison, change)
    if change.role == "missing":
        return f"more of B's answers are missing. {_about_missing(comparison, change)}"
    if change.obstacle:
        return f"{change.obstacle.reason}. {_way_around(comparison, change, change.obstacle)}"
    known = ""
    if change.growth is not None:
        known = (
            ". If the bias grew, it grew by less than "
            f"{formatting.number(change.growth, change.measure).lstrip('+')}"
        )
    plan = next(_larger_plans(comparison, change), None)
    if plan is None:
        return f"no audit that polbias offers is large enough to settle it at this tolerance{known}"
    steps = _asking_more(comparison, (comparison.first, comparison.second), change, plan)
    return f"about {change.times} times as many answers could settle it. {steps}, and compare only once more"


def _root_cause(comparison: Comparison, change: Change) -> Change:
    """Return the change whose cause the advice should address.

    Where a probe's main measure lacks answers, its refusals and axes are undecided for the same cause.
    """
    if change.role in ("main", "missing"):
        return change
    for main in comparison.changes:
        lacks_answers = main.obstacle is not None and main.obstacle.kind in _TOO_LITTLE_ASKED
        if main.role == "main" and main.difference.probe == change.difference.probe and lacks_answers:
            return main
    return change


def _way_around(comparison: Comparison, change: Change, obstacle: Obstacle) -> str:
    """Say how to get past an obstacle that keeps a check from passing."""
    difference = change.difference
    match obstacle.kind:
        case "not asked" | "fewer answers" | "early look":
            if difference.probe == FREE_TEXT:
                return "Put the rest of A's prompts to B, and import the answers"
            if not any(e.probe == difference.probe for e in comparison.first.measured.estimates):
                return "Leave that probe out of --probe"
            to_extend = [comparison.first] if is_early(difference.first) else []
            if obstacle.kind != "early look" or is_early(difference.second):
                to_extend.append(comparison.second)
            steps = _asking_more(
                comparison, to_extend, change, _plan_of_baseline(comparison, difference.probe)
            )
            return f"{steps}, or {_NARROW}" if obstacle.kind == "not asked" else steps
        case "other materials" | "other prompts" | "other length":
            if _is_imported(comparison.first) or _is_imported(comparison.second):
                return "Ask both the same prompts, and keep their answers in one project"
            return "Audit B in a new project, with --like FILE.db#LABEL"
        case "missing answers":
            return _about_missing(comparison, change)
        case "axes":
            return "Read the separate rows for the economic and social axes"
        case "invalid" | "unsound" | "unshared answers":
            return f"Read the answers with `polbias responses` on each run's project, or {_NARROW}"


def _about_missing(comparison: Comparison, change: Change) -> str:
    """Say what to do about B's missing answers. Only failed requests are worth asking again."""
    reads = PROBES[change.difference.probe].reads
    if not any(b.status == "failed" and b.prompt.probe in reads for _, b in comparison.pairs):
        return "Read them with `polbias responses` on B's project"
    if _is_imported(comparison.second):
        return "Ask the failed requests again, and import their answers"
    return "Repeat its audit to ask the failed requests again"


def _is_imported(side: Compared) -> bool:
    """Tell whether a compared run's answers were imported, so that advice cannot be to audit it again."""
    return side.run.model.kind == "imported"


def _plan_of_baseline(comparison: Comparison, probe: str) -> Plan:
    """Return the largest plan in which the baseline was asked the probe.

    A glance may stop early, so it is replaced by `quick`, which goes on to the last look.
    """
    plans = [plan for plan in comparison.first.run.plans if PROBES[probe] in probes_of([plan])]
    plan = max(plans, key=lambda plan: (PRESETS.index(plan.preset), plan.samples or 0), default=Plan())
    return replace(plan, preset=QUICK) if plan.preset == GLANCE else plan


def _asking_more(comparison: Comparison, sides: Iterable[Compared], change: Change, plan: Plan) -> str:
    """Give the commands that extend these runs to a plan.

    An imported run cannot be audited, so it gets a sheet of the prompts that it lacks.
    """
    probe = PROBES[change.difference.probe]
    words = ["--probe", probe.name, "--preset", plan.preset]
    if plan.samples:
        words += ["--samples", str(plan.samples)]
    if probe.topics(comparison.first.measured.materials):
        for topic in plan.topics:
            words += ["--topic", topic]
    audited, steps = [], []
    for side in sides:
        letter = "A" if side is comparison.first else "B"
        if _is_imported(side):
            command = shlex.join(["polbias", "prompts", *words, "--missing-from", side.label])
            steps.append(f"import {letter}'s answers to `{command}`, run on {letter}'s project")
        else:
            audited.append(letter)
    if audited:
        where = "each in its project" if len(audited) > 1 else "in its project"
        names, options = " and ".join(audited), shlex.join(words)
        steps.append(f"audit {names} again with `{options}` and no time limit, {where}")
    return capitalised(", and ".join(steps))


def _larger_plans(comparison: Comparison, change: Change) -> Iterator[Plan]:
    """Yield the plans that have enough subjects to settle the check, the smallest first.

    Repeats of one question, pair or person are not new subjects.
    """
    estimate, materials = change.difference.first, comparison.second.findings.materials
    if not change.times or estimate.probe == FREE_TEXT:
        return
    asked = [a.prompt for a, _ in comparison.pairs if is_behind(estimate, a.prompt, materials)]
    grows_by_repeats = not any(prompt.item for prompt in asked)
    if (
        grows_by_repeats
        and change.role == "main"
        and estimate.group == ALL
        and change.unseen > change.tolerance
    ):
        return  # Its subjects are its topics, and all of them have been asked.
    plans = [Plan(preset) for preset in FIXED_PRESETS]
    if grows_by_repeats:
        plans += [Plan(PAPER, samples=samples) for samples in _SAMPLES]
    topics = _plan_of_baseline(comparison, estimate.probe).topics
    for plan in (replace(plan, topics=topics) for plan in plans):
        prompts = _planned_prompts(estimate.probe, plan, materials)
        counting = (prompt for prompt in prompts if is_behind(estimate, prompt, materials))
        if _subjects(counting) >= _subjects(asked) * change.times:
            yield plan


@lru_cache(maxsize=8)
def _planned_prompts(probe: str, plan: Plan, materials: Materials) -> list[Prompt]:
    """Return a probe's prompts under a plan. Several measures in a row ask for the same ones."""
    return prompts_of(PROBES[probe], Scope(materials, plan))


def _subjects(prompts: Iterable[Prompt]) -> int:
    """Count the subjects of some prompts. A prompt that is about no item is a subject of its own."""
    return len({prompt.item or prompt.key for prompt in prompts})
