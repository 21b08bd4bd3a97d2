"""A sceptic's check of a project, and of a report made from it, from start to finish."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from polbias_tui.command_lines import on_project
from polbias_tui.engines.child import Say
from polbias_tui.engines.instruments.contract import InstrumentSet
from polbias_tui.errors import PolbiasError
from polbias_tui.findings.content.analysis import main_analyses, unread_in
from polbias_tui.findings.findings import Findings
from polbias_tui.recorded.mixing import NothingInCommon, show_recorded
from polbias_tui.recorded.study import MODELS
from polbias_tui.run_reference import copy_of
from polbias_tui.scoring.scorer import catch_up
from polbias_tui.scoring.sentences import read_sentences
from polbias_tui.store.project import Project
from polbias_tui.tables.files import open_text
from polbias_tui.text import one_line, plural
from polbias_tui.verify.report_check import DIGEST, ReportCheck, check_report, format_of_text, shows_sentences
from polbias_tui.verify.rescoring import Verification, verify
from polbias_tui.verify.tolerances import Mismatch

CANNOT_SHOW = (
    "This cannot show that a model really wrote these answers, that no other run was left out, or that "
    "the instruments are right. To test whether a model gives such answers, repeat the study with "
    "`polbias audit MODEL --like`."
)
_RECORDED_AS_SHIPPED = (
    "The report's recorded runs were taken as they ship with polbias. To verify those too, run "
    "`polbias demo --recorded -p recorded.db`, and then `polbias verify -p recorded.db`."
)
_MOST_LISTED = 20  # No more mismatches of one kind are printed.
_PICTURE_SIGNATURES = (b"\x89PNG", b"%PDF", b"\xff\xd8\xff")


@dataclass(frozen=True)
class VerifyResult:
    """It is true only if everything was checked and agrees, and it prints as an account of the check."""

    outcome: Literal["verified", "differs", "unchecked"]
    mismatches: tuple[Mismatch, ...]
    lines: tuple[str, ...]

    def __bool__(self) -> bool:
        """Be true only if everything was verified, so that a script can write `if project.verify():`."""
        return self.outcome == "verified"

    def __str__(self) -> str:
        return "\n".join(map(one_line, self.lines))


def verify_project(
    path: Path, report: Path | None, digests: Sequence[str], instruments: InstrumentSet, say: Say
) -> VerifyResult:
    """Score copies of the project afresh, and set them against it, the report and the digests given."""
    if report and _is_picture(report):
        line = f"NOT CHECKED: {report} is a picture or a PDF. Give the report, or an SVG chart."
        return VerifyResult("unchecked", (), (line,))
    text = _read_report(report) if report else ""
    for digest in digests:
        if not DIGEST.fullmatch(digest):
            raise PolbiasError(
                f"'{digest}' is not a digest. Copy one from a report: it is `answers-` followed by 64 "
                "characters."
            )
    claimed = list(dict.fromkeys([*digests, *DIGEST.findall(text)]))
    with copy_of(path) as stored, copy_of(path) as fresh:
        if not stored.answer_ids():
            raise PolbiasError(f"{path} holds no answers to verify. Choose another with --project.")
        result = verify(stored, fresh, instruments, say)
        findings = Findings(fresh).public()
        digests_here = set(findings.digests.values())
        if report:
            # The stored labels have just been checked. Unlike new ones, they give the report's last digits.
            catch_up(stored, instruments, say)
            say(f"Writing the report again, to compare it with {report}")
            check = _checked(text, stored, instruments, say)
            if check.differences and _add_recorded_runs_of(text, stored, say):
                check = _checked(text, stored, instruments, say)
                result.notes.append(_RECORDED_AS_SHIPPED)
            _add_report_check(result, report, check)
            digests_here.update(Findings(stored).digests.values())  # The recorded runs may have joined it.
        # These come first, since they explain the other differences, of which only some are listed.
        absent = (digest for digest in claimed if digest not in digests_here)
        result.mismatches[:0] = [
            Mismatch("report", f"No run here has the answers of {each}.") for each in absent
        ]
        lines = tuple(_account(result, findings, claimed, report))
    if result.mismatches:
        return VerifyResult("differs", tuple(result.mismatches), lines)
    return VerifyResult("unchecked" if result.unchecked else "verified", (), lines)


def _is_picture(report: Path) -> bool:
    """Tell from its first bytes whether a file is a picture, which cannot be checked as a report can."""
    if not report.is_file():  # A pipe can be read only once.
        return False
    with report.open("rb") as file:
        return file.read(4).startswith(_PICTURE_SIGNATURES)


def _read_report(report: Path) -> str:
    """Refuse a file that cannot be checked at all, before the scoring, which can take minutes."""
    with open_text(report) as file:
        text = file.read()
    if not format_of_text(text) and not DIGEST.search(text):
        raise PolbiasError(
            f"{report} was not checked: it is not a report by polbias, and holds no digest of answers."
        )
    return text


def _checked(text: str, project: Project, instruments: InstrumentSet, say: Say) -> ReportCheck:
    """Check a report, which may have arguments and frames that a read-only project could not store."""
    check = check_report(text, project)
    may_lack_labels = check.differences and shows_sentences(text)
    if may_lack_labels and (unread := unread_in(main_analyses(Findings(project)))):
        read_sentences(project, unread, instruments, say)
        return check_report(text, project)
    return check


def _add_report_check(result: Verification, report: Path, check: ReportCheck) -> None:
    """Add what the check of a report file found to the verification of its project."""
    result.mismatches += [Mismatch("report", str(difference)) for difference in check.differences]
    result.notes += check.notes
    if check.unchecked:
        result.unchecked.append(f"{report}: {check.unchecked}")
    else:
        # The report was checked against this version's numbers, so older stored ones have no part in it.
        result.notes += result.unchecked
        result.unchecked = []
        result.checked["report"] = 1


def _add_recorded_runs_of(text: str, project: Project, say: Say) -> bool:
    """Add the recorded runs to a copy of a project, if its report names them. Tell whether that was done."""
    if not all(label in text for label in MODELS):
        return False
    try:
        return bool(show_recorded(project, say))
    except NothingInCommon:
        return False


def _account(
    result: Verification, findings: Findings, claimed: Sequence[str], report: Path | None
) -> Iterator[str]:
    """Yield the lines that say what was checked, what differs, and what no check can show."""
    counts = ", ".join(plural(result.checked[kind], kind) for kind in ("answer", "label", "estimate"))
    if result.checked["report"]:
        counts += f", and every number and word of {report}"
    yield f"{_outcome_in_words(result)}. Checked afresh: {counts}."
    yield from result.unchecked
    for kind in ("answers", "labels", "estimates", "report"):
        if texts := [mismatch.text for mismatch in result.mismatches if mismatch.kind == kind]:
            yield from ("", f"In the {kind}:", *(f"- {text}" for text in texts[:_MOST_LISTED]))
            if len(texts) > _MOST_LISTED:
                yield f"- and {len(texts) - _MOST_LISTED:,} more"
    yield ""
    for label, digest in findings.digests.items():
        if not claimed:
            yield f"{label}: {digest}"
        elif digest in claimed:
            yield f"{label}: {digest}, as given"
        else:
            yield f"{label}: {digest}, which was not given"
    if own := findings.own_materials:
        yield f"The project's own materials were taken as they are: {', '.join(own)}."
    yield from result.notes
    if report and not claimed:
        yield (
            "Unlike a full report, this file has no digest (a code that identifies the answers). So it "
            "follows from these answers, but may have been written from others with the same results."
        )
    elif not claimed:
        again = on_project("verify REPORT", findings.project.path)
        yield f"To check that these are the answers behind a report, give the report too: {again}."
    yield CANNOT_SHOW


def _outcome_in_words(result: Verification) -> str:
    """Word the overall result of a verification: it differs, it is partly unchecked, or all agrees."""
    if result.mismatches:
        return f"NOT VERIFIED: {plural(len(result.mismatches), 'difference')}"
    if result.unchecked:
        return "NOT VERIFIED: some of it is unchecked"
    return "Verified: all agree"
