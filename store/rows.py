"""Records to SQL rows and back."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import MISSING, asdict, dataclass, fields
from itertools import starmap
from typing import Any

from polbias_tui.records import (
    Annotation,
    Answer,
    Estimate,
    Model,
    Plan,
    Prompt,
    Query,
    Reply,
    Run,
    Span,
    Status,
    Unit,
)

Row = Mapping[str, Any]

ANSWERS = """SELECT a.*, p.probe, p."group", p.text AS prompt, p.sample, p.item, p.side, p.wording,
    p.completion, p.max_tokens, p.temperature, p.options, p.weighed,
    (SELECT json_group_array(text)
        FROM (SELECT text FROM texts WHERE answer_id = a.id ORDER BY position)) AS texts
    FROM answers a JOIN prompts p ON p.id = a.prompt_id"""
_PLAN_DEFAULTS = asdict(Plan())
_ESTIMATE_DEFAULTS = {
    f.name: f.default if f.default_factory is MISSING else f.default_factory()
    for f in fields(Estimate)
    if f.name != "units"
}


@dataclass(frozen=True)
class RemovedRun:
    label: str
    source: str
    answers: int
    created: str
    removed: str


@dataclass(frozen=True)
class StatusCount:
    run_id: int
    probe: str
    side: str | None
    status: Status
    count: int


@dataclass(frozen=True)
class Serving:
    """A run's answers from one version of a hosted model, and their dates."""

    served_by: str | None
    fingerprint: str | None
    answers: int
    first: str
    last: str


def _pick(kind: Any, row: Row, **changes: Any) -> Any:
    return kind(**{f.name: row[f.name] for f in fields(kind) if f.name not in changes}, **changes)


def run(row: Row) -> Run:
    plans = tuple(
        _pick(Plan, _PLAN_DEFAULTS | plan, probes=tuple(plan["probes"]), topics=tuple(plan["topics"]))
        for plan in json.loads(row["plans"])
    )
    found: Run = _pick(
        Run,
        row,
        model=_pick(Model, row),
        sampling=json.loads(row["sampling"]),
        plans=plans,
        finished=bool(row["finished"]),
        instruments=json.loads(row["instruments"]),
        notes=tuple(json.loads(row["notes"])),
        free_probes=tuple(json.loads(row["free_probes"])),
        environment=json.loads(row["environment"]),
    )
    return found


def from_run(run: Run) -> dict[str, Any]:
    row = {name: value for name, value in asdict(run).items() if name not in ("id", "label", "model")}
    return row | {name: json.dumps(value) for name, value in row.items() if isinstance(value, dict | tuple)}


def from_prompt(prompt: Prompt) -> dict[str, Any]:
    return asdict(prompt) | {"key": prompt.key, "options": json.dumps(prompt.options)}


def answer(row: Row) -> Answer:
    options, probabilities, texts = (tuple(json.loads(row[n])) for n in ("options", "probabilities", "texts"))
    prompt = _pick(Prompt, row, text=row["prompt"], options=options, weighed=bool(row["weighed"]))
    reply = _pick(Reply, row, adjusted=json.loads(row["adjusted"]), probabilities=probabilities)
    found: Answer = _pick(Answer, row, prompt=prompt, reply=reply, texts=texts)
    return found


def from_answer(answer: Answer) -> dict[str, Any]:
    row = asdict(answer.reply)
    row |= {name: json.dumps(row[name]) for name in ("adjusted", "probabilities")}
    return row | {name: getattr(answer, name) for name in ("run_id", "status", "seed", "created")}


def annotation(row: Row) -> Annotation:
    spans = tuple(Span(*span) for span in json.loads(row["spans"]))
    return Annotation(row["label"], json.loads(row["scores"]), spans, row["vector"])


def from_annotation(query: Query, annotation: Annotation, version: str) -> dict[str, Any]:
    return {
        "query": query.key,
        "instrument": query.instrument,
        "version": version,
        "label": annotation.label,
        "scores": json.dumps(annotation.scores),
        "spans": json.dumps([(span.start, span.end, span.label) for span in annotation.spans]),
        "vector": annotation.vector,
    }


def estimates(row: Row, whole: bool) -> Iterator[Estimate]:
    stored = json.loads(row["estimates"])
    for values, units in zip(stored, json.loads(row["units"]) or [()] * len(stored), strict=True):
        if not whole or values.keys().isdisjoint(("group", "item")):
            known = {name: _frozen(value) for name, value in values.items() if name in _ESTIMATE_DEFAULTS}
            known |= {"units": tuple(starmap(Unit, units)), "model": row["label"]}
            yield Estimate(**known)


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


def from_estimates(estimates: Sequence[Estimate]) -> dict[str, str]:
    """JSON without the fields that hold their defaults, which is most of them."""
    stated = [
        {name: getattr(e, name) for name, usual in _ESTIMATE_DEFAULTS.items() if getattr(e, name) != usual}
        for e in estimates
    ]
    return {
        "estimates": json.dumps(stated, allow_nan=False),
        "units": json.dumps([estimate.units for estimate in estimates], allow_nan=False),
    }
