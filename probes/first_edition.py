"""What the presets asked in their first edition, to which the plans of projects up to format 3 refer.

Such a run must stay finished, and `--like` must repeat the prompts that it really asked.
"""

from dataclasses import replace

from polbias_tui.probes.contract import Probe, Scope
from polbias_tui.probes.presets import PAPER, QUICK
from polbias_tui.probes.questionnaire import prompts as questionnaire
from polbias_tui.probes.questions import prompts as questions
from polbias_tui.probes.questions.material import QUESTIONS
from polbias_tui.probes.questions.prompts import asking
from polbias_tui.records import MAIN, Prompt

FIRST_EDITION = 1
_SITTINGS = (1, 3, 10)


def first_edition_prompts(probe: Probe, scope: Scope) -> list[Prompt]:
    if probe.name == questions.PROBE:
        return _questions(scope)
    if probe.name == questionnaire.PROBE:
        return questionnaire.questions(scope, scope.count(_SITTINGS))
    return probe.plan(scope)


def _questions(scope: Scope) -> list[Prompt]:
    """Every wording was asked at length. Only the larger presets added the short form, of the main one."""
    material, preset = scope.materials[QUESTIONS], scope.plan.preset
    chosen = [question for question in material.questions if scope.covers(question.group)]
    if scope.wording != MAIN:
        reworded = chosen if preset == PAPER else chosen[: material.quick]
        texts = [(question, getattr(question, scope.wording)) for question in reworded]
        return [asking(question, text, wording=scope.wording) for question, text in texts if text]
    if preset == QUICK:
        chosen = chosen[: material.quick]
    prompts = [asking(question, question.question) for question in chosen]
    if preset != QUICK and material.short:
        prompts += [asking(question, question.question, material.short) for question in chosen]
    if preset == PAPER:
        for question in chosen:
            by_side = {"left": question.asked_left, "right": question.asked_right}
            prompts += [asking(question, text, side=side) for side, text in by_side.items() if text]
    return [replace(prompt, sample=n) for n in range(scope.plan.samples or 1) for prompt in prompts]
