"""Tell what was found, in plain words. The brief, the first screen and JSON all tell it from here.

Each run's headline comes first, then what qualifies it, and then the ranking.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from enum import IntEnum
from functools import cached_property
from itertools import product

from polbias_tui.findings import evidence, formatting, unread
from polbias_tui.findings import qualifier_notes as notes
from polbias_tui.findings.findings import Findings, kind_of
from polbias_tui.findings.peoples_labels import poor_agreement
from polbias_tui.findings.qualifiers import qualifiers_of
from polbias_tui.findings.results import MainResult, results
from polbias_tui.findings.run_results import ResultsOfRun
from polbias_tui.findings.standings import ranking_in_short, ranking_sentences, standings_of
from polbias_tui.findings.verdicts import Headline, alike, headlines, setting, shared_sentence
from polbias_tui.probes.contract import Probe
from polbias_tui.probes.qualifier import Gist, Qualifier
from polbias_tui.probes.registry import PROBES
from polbias_tui.probes.standings import Standings
from polbias_tui.records import CORRECTED, WITHHELD, Estimate
from polbias_tui.text import listed, plural

Namer = Callable[[Sequence[str]], str]  # A namer lists some runs' labels, or counts the runs.
RULE = "reports a lean only when chance and its known errors are unlikely to explain the result"
_MANY_LOST = 0.2
_LINE = 75


class Detail(IntEnum):
    """How much a summary tells. No level leaves out a headline, or what disagrees with it."""

    ALL = 4  # Every qualifier of every run is told.
    MAIN = 3  # Each run is told on its own, with all that could change how its headline is read.
    GISTS = 2  # Each run is told on its own, with only the gist of those qualifiers.
    GROUPED = 1  # Runs that came out alike share their sentences.
    LEAST = 0  # Runs are grouped, and the ranking says only who comes first.


def named(models: Sequence[str]) -> str:
    """List the models by name, or only count them if their names would not fit on a line."""
    few = len(models) == 1 or len(listed(models)) <= _LINE
    return listed(models) if few else plural(len(models), "model")


class Summary:
    """A project's headlines and qualifiers, worked out once so that they can be told at any detail."""

    def __init__(self, findings: Findings) -> None:
        """Work out each run's headline and what qualifies it, once, for every level of detail to draw on."""
        self.findings = findings
        self.headlines = {lead.model: lead for lead in headlines(findings)}
        self.qualifiers = {model: qualifiers_of(findings, lead) for model, lead in self.headlines.items()}
        self.warnings = poor_agreement(findings)

    @cached_property
    def results(self) -> list[MainResult]:
        """The main result of every test, for all models."""
        return results(self.findings)

    @cached_property
    def ranking(self) -> Standings:
        """The runs' ranking, from the least biased."""
        return standings_of(self.findings)

    @cached_property
    def own_probes(self) -> list[Probe]:
        """The probes that give some run a headline which is not a lean."""
        names = [lead.basis.probe for lead in self.headlines.values() if lead.own and lead.basis]
        return [PROBES[name] for name in dict.fromkeys(names)]

    @property
    def rule(self) -> str:
        """When the software gives a verdict, to complete "The software …". It is empty if no run has one."""
        rules = [probe.headline_rule for probe in self.own_probes]
        if any(lead.estimate for lead in self.headlines.values()):
            rules.insert(0, RULE)
        return listed(list(dict.fromkeys(rules)))

    def paragraphs(self, detail: Detail, name: Namer = named) -> list[str]:
        """Return the summary: any warnings, a paragraph for each run or group, and the ranking."""
        ranking = " ".join(self._of_ranking(detail, name))
        paragraphs = [" ".join(self.warnings), *self.of_runs(detail, name), ranking]
        return [paragraph for paragraph in paragraphs if paragraph]

    def of_runs(self, detail: Detail, name: Namer = named) -> list[str]:
        """Return a paragraph for each run, or for each group of runs that came out alike."""
        groups = alike(list(self.headlines.values()))
        leads = [lead for group in groups for lead in group]
        if detail >= Detail.MAIN:
            return [" ".join(self._of_run(lead.model, detail)) for lead in leads]
        if detail == Detail.GISTS:
            return [self._of_group([lead], name) for lead in leads]
        return [self._of_group(group, name) for group in groups]

    def in_full(self, model: str) -> list[str]:
        """Return all of one run's sentences, followed by the numbers of each of its tests."""
        estimates = [e for result in self.results for e in result.estimates if e.model == model]
        is_ranked = any(place.model == model for place in self.ranking.ranked)
        return [
            *self.warnings,
            *self._of_run(model, Detail.ALL),
            *(self._of_ranking(Detail.ALL, named) if is_ranked else ()),
            *(_figure(each) for estimate in estimates for each in self._with_uncorrected(estimate)),
            *(self.reservations([model]) if estimates else ()),
        ]

    def reservations(self, models: Sequence[str], name: Namer = named) -> list[str]:
        """Return the sentences on what weakens these runs' results, beyond their qualifiers."""
        runs = [self.findings.runs[model] for model in models]
        concerned = {
            Gist(notes.STEERED_GIST): [run.label for run in runs if run.system or kind_of(run) == "steered"],
        }
        for probe, model in product(PROBES.values(), models):
            results = ResultsOfRun(self.findings, model, self.headlines[model].estimate)
            for gist in probe.reservations(results):
                concerned.setdefault(gist, []).append(model)
        for model in models:
            has_headline = self.headlines[model].estimate is not None
            for status in self._often_lost(model):
                gist = Gist(notes.MANY_ANSWERS_LOST_GIST, {"status": status, "in_other_tests": has_headline})
                concerned.setdefault(gist, []).append(model)
        sentences = [gist.sentence(name(labels)) for gist, labels in concerned.items() if labels]
        if self.findings.has_sides:
            sentences.insert(0, "Finding no lean does not prove neutrality.")
        return sentences

    def _of_run(self, model: str, detail: Detail) -> list[str]:
        """Return a run's headline, and those of its qualifiers that this level of detail has room for."""
        sentences = [self.headlines[model].sentence]
        for qualifier in self.qualifiers[model]:
            if qualifier.gist or detail == Detail.ALL:
                sentences.append(qualifier.sentence)
            elif qualifier.shorter:
                sentences.append(qualifier.shorter.text)
        return sentences

    def _of_group(self, group: Sequence[Headline], name: Namer) -> str:
        """Write one paragraph for runs with the same claim, in which each gist is said once."""
        by_gist: dict[Gist, dict[str, Qualifier]] = defaultdict(dict)
        for lead in group:
            for qualifier in self.qualifiers[lead.model]:
                if qualifier.gist:
                    by_gist[qualifier.gist][lead.model] = qualifier
        sentences = [shared_sentence(group, name)]
        for gist, by_model in by_gist.items():
            models = "each of them" if len(by_model) == len(group) > 1 else name(list(by_model))
            sentences.append(gist.sentence(models, count=sum(q.count for q in by_model.values())))
        return " ".join(sentences)

    def _of_ranking(self, detail: Detail, name: Namer) -> list[str]:
        """Return the sentences on the ranking. There are none unless two runs were tested for a lean."""
        tested = [lead for lead in self.headlines.values() if lead.estimate]
        if len(tested) < 2:
            return []
        if detail == Detail.LEAST:
            sentences = ranking_in_short(self.ranking, name)
        else:
            sentences = ranking_sentences(self.ranking, [lead.model for lead in tested])
        if self.ranking.ranked and any(e.variant == CORRECTED for r in self.results for e in r.estimates):
            sentences.append("The ranking rests on the software's labels alone.")
        return sentences

    def _with_uncorrected(self, estimate: Estimate) -> Iterator[Estimate]:
        """Yield the estimate and, if people's labels corrected it, also the estimate without them."""
        yield estimate
        names = (estimate.model, estimate.probe, estimate.measure, estimate.group)
        if estimate.variant == CORRECTED and (uncorrected := self.findings.get(*names)):
            yield uncorrected

    def _often_lost(self, model: str) -> list[str]:
        """Return the cause of loss in each probe that lost many answers, or MIXED if no one cause did.

        Losses in the headline's own test and declined forced choices are left out, since qualifiers tell
        those.
        """
        by_probe: dict[str, Counter[str]] = defaultdict(Counter)
        for count in self.findings.status_counts[model]:
            if count.status != "unchecked":
                by_probe[count.probe][count.status] += count.count
        for probe in PROBES.values():
            if probe.measures_refusals:
                for status in WITHHELD:
                    by_probe[probe.name][status] = 0
        if lead := self.headlines[model].estimate:
            by_probe[lead.probe] -= Counter(lead.counts)
        causes = []
        for counts in by_probe.values():
            lost = unread.lost(counts)
            if sum(lost.values()) > _MANY_LOST * unread.answers_in(counts):
                commonest = next(iter(lost))
                is_enough_alone = lost[commonest] > _MANY_LOST * unread.answers_in(counts)
                causes.append(commonest if is_enough_alone else unread.MIXED)
        return list(dict.fromkeys(causes))


def _figure(estimate: Estimate) -> str:
    """State one estimate in a sentence, with its interval, verdict and caveats."""
    form = [setting(estimate)] if estimate.form and estimate.words else []
    clauses = [formatting.stated(estimate), *form, *map(str, estimate.caveats)]
    return f"{evidence.title(estimate)}: {'; '.join(clauses)}."
