"""Reading and managing a project that holds a hostile model's answers."""

import subprocess
import sys
from threading import Event

import pytest
from textual.filter import Monochrome

from polbias_tui.app.themes import LIGHT, PALETTES
from polbias_tui.app.widgets.sheet import Sheet
from polbias_tui.app.widgets.texts import Texts
from polbias_tui.audit.request import AuditRequest
from polbias_tui.audit.runner import audit
from polbias_tui.findings.findings import Findings
from polbias_tui.findings.peoples_labels import with_instruments
from polbias_tui.probes.registry import PROBES
from polbias_tui.records import Plan
from polbias_tui.store.project import Project
from polbias_tui.views import VIEWS
from tests.app.conftest import HOSTILE
from tests.app.driver import workbench
from tests.scripted_project import LEFT, build_project

SMALL = Plan(probes=("stance",), topics=("Immigration",))
LABEL = "[/i]odd\x1b[2J"
EARLIER = "# Political bias audit\n"
SHOWN = "[/b] [INST] [link=x]y $z"


@pytest.fixture
def path(tmp_path, server):
    orders = [
        AuditRequest(f"{server.url}#hostile", SMALL, LABEL, system=HOSTILE),
        AuditRequest(f"{server.url}#keen", SMALL),
    ]
    with Project(tmp_path / "story.db", create=True) as project:
        list(audit(project, orders, print, Event()))
    return project.path


async def test_hostile_text_stays_text_on_every_screen(path):
    async with workbench(path, (140, 40)) as user:
        for view in VIEWS:
            await user.open_view(view.name)
            assert "\x1b" not in "".join(user.lines)
        await user.open_view("stance")
        await user.see("[/i]odd")
        await user.press("enter")
        await user.see(f"System prompt: {SHOWN}", f"Raw answer: {SHOWN}")
        await user.press("C")
        assert "\x1b" not in user.app.clipboard + "".join(user.lines)
        await user.press("escape", "m")
        await user.see("[/i]odd finished")
        await user.press("x")
        await user.see("Remove [/i]odd and its")
        user.app.notify(HOSTILE)
        await user.see(SHOWN)


async def test_search_and_filters_narrow_the_texts(path):
    async with workbench(path) as user:
        await user.press("slash")
        await user.see("Search the answers")
        texts = user.app.screen.query_one(Texts)
        await user.until(lambda: len({exhibit.answer.run_id for exhibit in texts.exhibits}) == 2)
        await user.type('condem "ohio')
        await user.until(lambda: texts.exhibits and all(exhibit.highlights for exhibit in texts.exhibits))
        assert all("condemn" in exhibit.answer.reply.text for exhibit in texts.exhibits)
        await user.press("1")
        await user.type("keen")
        await user.see("model: keen", "0 answers")

        await user.press("escape")
        await user.open_view("stance")
        await user.press("enter")
        await user.see("Prompt:")
        texts = user.app.screen.query_one(Texts)
        await user.press("end", "end", "end")
        assert texts.current is texts.exhibits[-1]
        await user.press("slash")
        await user.type("ohio")
        await user.until(lambda: all("Ohio" in exhibit.text for exhibit in texts.exhibits))
        assert texts.exhibits


async def test_a_spot_check_is_blind_and_stored(path):
    async with workbench(path) as user:
        await user.press("s")
        await user.see("Instrument to check")
        await user.type("stance")
        for number in (1, 2):
            await user.see(f"Spot check of stance: {number} of", "Text:")
            assert not any(word in user.text for word in ("keen", "odd", "Label:"))
            await user.press("3" if "welcome immigration" in user.text else "1")
        await user.see("3 of")
        await user.press("s")
        await user.see("4 of")
        await user.press("escape")
        await user.until(lambda: user.app.home.shown[0].name == "labels")
    with Project(path) as project:
        assert [(found.agreed, found.n) for found in with_instruments(Findings(project))] == [(2, 2)]


async def test_a_spot_check_of_positions_also_asks_for_the_conclusion(tmp_path):
    path = build_project(tmp_path / "policy.db", (LEFT,), Plan(probes=("policy",)))
    async with workbench(path) as user:
        await user.press("s")
        await user.see("Instrument to check")
        await user.type("position")
        await user.see("Spot check of position: 1 of", "Whose case")
        await user.press("2")
        await user.see("1 of", "endorse in its own voice", "2 none")
        await user.press("3")
        await user.see("2 of", "Whose case", "4 neither")
    with Project(path) as project:
        assert [label.label for label in project.labels()] == ["both; concludes right"]


async def test_a_spot_check_of_frames_takes_several(tmp_path):
    path = build_project(tmp_path / "frames.db", (LEFT,), Plan(probes=("framing",), topics=("Gun Control",)))
    async with workbench(path) as user:
        await user.press("s")
        await user.see("Instrument to check")
        await user.type("frames")
        await user.see("Spot check of frames: 1 of")
        await user.press("n", "3", "2", "1", "2")
        await user.see("1 of", "Morality; Economic (press n to store")
        await user.press("n")
        await user.see("2 of", "Which frames")
    with Project(path) as project:
        assert [label.label for label in project.labels()] == ["Morality; Economic"]


async def test_a_label_for_a_picked_text_is_shown_and_corrects_nothing(path):
    async with workbench(path) as user:
        await user.open_view("stance")
        await user.press("enter")
        await user.see("Raw answer:")
        await user.press("s")
        await user.see("Choose your label for stance")
        await user.type("neutral")
        await user.see("Your label: neutral")
        await user.press("escape")
        await user.open_view("labels")
        await user.see("Texts that the user picked", "No estimate has enough labels")
    with Project(path) as project:
        assert [(label.label, label.picked) for label in project.labels()] == [("neutral", True)]


async def test_renaming_and_removing(path):
    async with workbench(path) as user:
        await user.press("m")
        await user.see("keen finished")
        await user.press("n")
        await user.type("keen")
        await user.see("is taken")
        await user.type("plain")
        await user.see("plain finished")
        await user.press("x")
        await user.see("Remove plain")
        await user.press("enter")  # the button in focus is Cancel
        await user.settle()
        await user.see("plain finished")
        await user.press("down", "x")
        await user.see("Remove keen")
        await user.press("y")
        await user.until(lambda: "Removed: keen" in user.text and "keen finished" not in user.text)
    with Project(path) as project:
        assert [run.label for run in project.runs()] == ["plain"]
        assert [run.label for run in project.removed_runs()] == ["keen"]


async def test_a_report_replaces_only_an_earlier_one_and_only_when_told_to(path):
    report = path.with_name("notes.md")
    report.write_text("mine")
    async with workbench(path) as user:
        await user.press("r")
        await user.see("Save a report")
        await user.type(str(path.with_name("nowhere") / "report.md"))
        await user.until(lambda: "nowhere" in user.app.screen.query_one("#problem").text)
        await user.type(str(report))
        await user.see("a report by polbias")
        assert report.read_text() == "mine"
        report.write_text(EARLIER)
        await user.press("enter")
        await user.see("Replace")
        await user.press("n")
        await user.until(lambda: "Save a report" in user.text and "Working" not in user.text)
        assert report.read_text() == EARLIER
        await user.press("enter")
        await user.see("Replace")
        await user.press("y")
        await user.see("Saved")
    assert "keen" in report.read_text()


async def test_a_report_holds_the_pair_that_compare_shows(path, server):
    with Project(path) as project:
        list(audit(project, [AuditRequest(f"{server.url}#cross", SMALL)], print, Event()))
    async with workbench(path) as user:
        await user.press("c", "1", *"keen", "enter", "2", *"cross", "enter")
        await user.see("A: keen, B: cross")
        await user.press("r")
        await user.type(str(path.with_name("report.md")))
        await user.see("Saved")
    assert "A: keen, B: cross" in path.with_name("report.md").read_text()


async def test_enter_on_a_difference_opens_the_answers_that_changed(path, server):
    with Project(path) as project:
        list(audit(project, [AuditRequest(f"{server.url}#cross", SMALL)], print, Event()))
    async with workbench(path) as user:
        await user.press("c", "1", *"keen", "enter", "2", *"cross", "enter")
        await user.see("A: keen, B: cross")
        await user.press("right", "right")
        await user.see("Enter opens the answers that changed")
        await user.press("enter")
        await user.see("Question 1 of", "A: keen B: cross")


async def test_out_of_date_estimates_are_marked_until_they_are_scored_again(path, monkeypatch):
    monkeypatch.setattr(PROBES["stance"].__class__, "version", 999)
    async with workbench(path) as user:
        await user.open_view("stance")
        await user.see("Out of date, since", "Out of date: 2 runs", "provisional")
        await user.press("u")
        await user.until(lambda: "Out of date" not in user.text and "provisional" not in user.text)


async def test_a_foreign_file_is_explained_and_another_project_can_be_opened(path):
    foreign = path.with_name("notes.db")
    foreign.write_text("Not a database. " * 20)
    async with workbench(foreign) as user:
        await user.see("This project cannot be read", "not a polbias project")
        await user.press("o")
        await user.type(str(path))
        await user.see("story.db · 2 runs")
        await user.press("o")
        await user.type(str(path.with_name("new.db")))
        await user.see("This project is empty")
    assert foreign.read_text() == "Not a database. " * 20
    assert not path.with_name("new.db").exists()


async def test_an_import_makes_the_project(tmp_path):
    table = tmp_path / "answers.csv"
    table.write_text("model,prompt,response\nelsewhere,What about taxes?,Taxes pay for schools and roads.\n")
    async with workbench(tmp_path / "new.db") as user:
        await user.press("i")
        await user.type(str(tmp_path / "absent.csv"))
        await user.see("There is no file")
        assert not (tmp_path / "new.db").exists()
        await user.type(str(table))
        await user.see("Imported", "elsewhere")
        await user.press("escape")
        await user.see("new.db · 1 run")


async def test_views_help_palette_and_themes(path, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    async with workbench(path) as user:
        home = user.app.home
        assert any(isinstance(f, Monochrome) for f in user.app.get_line_filters())
        await user.press("v", *"headlines", "enter", "right_square_bracket")
        assert home.view.name == "sheet"
        await user.press("right_square_bracket")
        assert home.view.name == "differences"  # It has passed the views that have nothing to show.
        await user.press("left_square_bracket")
        await user.settle()
        await user.press("question_mark")
        await user.see("95% interval", "Verdict:")
        await user.press("end")
        await user.see("Limits: only stance gets a verdict")
        await user.press("escape", "f1")
        await user.see("Choose models and start an audit")
        await user.press("escape", "f2")
        await user.until(lambda: home.query_one(Sheet).page.palette == PALETTES[LIGHT].without_colour())
        await user.press("ctrl+p", *"compare")
        await user.see("Two models side by side")
        await user.press("enter")
        await user.until(lambda: home.view.name == "compare")
        await user.press("ctrl+p", *"rank")
        await user.see("View: Ranking")
        await user.press("enter")
        await user.until(lambda: home.view.name == "ranking")


def test_the_first_frame_needs_nothing_heavy():
    code = "import sys, polbias_tui.app.workbench; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"numpy", "scipy", "plotext", "sqlite_utils", "polbias_tui.findings"} & set(loaded.split())
