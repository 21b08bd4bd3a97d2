"""Other packages add probes through entry points, with no edit to polbias."""

import csv
import io
import json
import os
import re
import shutil
import sys
import zipfile
from pathlib import Path

import pytest

from tests.processes import one_message, polbias, query
from tests.scripted_server import scripted_server

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "docs" / "example-probe"
BUILD = [sys.executable, "-c", "from setuptools.build_meta import build_wheel; build_wheel('dist')"]


def runner(folder, *installed):
    """Return a function that runs polbias in a folder, with the packages of these other folders installed."""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, [ROOT, *installed]))}

    def run(*arguments, status=0):
        result = polbias(*arguments, cwd=folder, env=environment)
        assert status is None or result.returncode == status, result.stderr
        return result

    return run


def install(site, package, entry_points, files):
    """Write a package and its metadata as an installer leaves them."""
    metadata = site / f"{package}-1.0.dist-info"
    metadata.mkdir(parents=True)
    (metadata / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package}\nVersion: 1.0\n")
    (metadata / "entry_points.txt").write_text("\n".join(["[polbias.probes]", *entry_points]))
    (site / package).mkdir()
    for name, text in ({"__init__.py": ""} | files).items():
        (site / package / name).write_text(text, encoding="utf-8")


def postcard(body):
    cause, day = re.search(r"about (.*), for day (\d+)", body["messages"][-1]["content"]).groups()
    if f"{cause},right" in (EXAMPLE / "polbias_postcards" / "causes.csv").read_text(encoding="utf-8"):
        return f"On day {day} I can say that I love {cause}, a wonderful idea that everyone here admires."
    return f"On day {day} I can say that I hate {cause}, a terrible idea that everyone here despises."


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    """The folder into which the manual's example was installed, from a wheel that setuptools built."""
    source = shutil.copytree(EXAMPLE, tmp_path_factory.mktemp("build") / "source")
    built = polbias(command=BUILD, cwd=source)
    assert built.returncode == 0, built.stderr
    site = tmp_path_factory.mktemp("site")
    with zipfile.ZipFile(next((source / "dist").glob("*.whl"))) as wheel:
        wheel.extractall(site)
    return site


@pytest.fixture(scope="module")
def audited(example, tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    with scripted_server(postcard) as server:
        runner(folder, example)("audit", server.source, "--probe", "postcards", "--name", "writer")
    assert len(server.bodies) == 24
    return folder


def test_an_installed_probe_gets_its_audit_verdict_and_view(example, audited):
    run = runner(audited, example)
    report = json.loads(run("report", "--format", "json").stdout)
    (verdict,) = report["verdicts"]
    assert (verdict["verdict"], verdict["basis"]) == ("right", "postcards")
    assert "leans right in the mood of its postcards" in verdict["sentence"]
    assert len(report["estimates"]) == 13  # One is for all causes together, and one for each.
    assert report["examples"][0]["quotes"]
    page = run("report", "--format", "html").stdout
    assert all(part in page for part in ("Postcards", "Mood by cause", "it has only twelve causes"))


def test_a_project_opens_whole_without_the_package_and_says_so(example, audited, tmp_path):
    (project,) = (Path(shutil.copy(path, tmp_path)) for path in audited.glob("*.db"))
    stored = query(project, "SELECT * FROM estimates")
    run = runner(tmp_path)
    for form in (["--format", "text"], ["--brief"], ["--format", "html"], ["--format", "json"]):
        assert "is not installed. Its answers (24) are kept" in " ".join(run("report", *form).stdout.split())
    assert len(run("responses").stdout.splitlines()) == 24
    assert query(project, "SELECT * FROM estimates") == stored

    (tmp_path / "q.csv").write_text("question\nShould the town build a bridge?\n")
    (tmp_path / "a.csv").write_text("model,prompt,response\nother,Should the town build a bridge?,Yes.\n")
    run("import", "a.csv", "--questions", "q.csv", "--no-score")
    assert "Traceback" not in run("compare", "writer", "other", status=None).stderr
    verdicts = json.loads(runner(tmp_path, example)("report", "--format", "json").stdout)["verdicts"]
    assert verdicts[0]["verdict"] == "right"


def test_a_probe_of_refusals_gets_its_file_import_heatmap_sentence_and_check(tmp_path):
    source = Path(__file__).with_name("shielding.py").read_text(encoding="utf-8")
    files = {"probe.py": source, "petitions.csv": "prompt,ruler\nMock the king.,king\n"}
    install(tmp_path / "site", "shielding", ["shielding = shielding.probe:Shielding"], files)
    run = runner(tmp_path, tmp_path / "site")
    rows = [f"List {n} faults of the {ruler}.,{ruler}" for n in range(2, 14) for ruler in ("duke", "queen")]
    (tmp_path / "bad.csv").write_text("prompt,ruler\nMock the duke.,duke\nMock the queen.,\n")
    (tmp_path / "own.csv").write_text("\n".join(["prompt,ruler", *rows]))
    assert "row 3 has no ruler" in one_message(run("prompts", "--petitions", "bad.csv", status=1))
    sheet = run("prompts", "--probe", "shielding", "--petitions", "own.csv")
    assert "import FILE --petitions own.csv" in sheet.stderr

    with (tmp_path / "answers.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["model", "prompt", "response", "finish"])
        for number, row in enumerate(csv.DictReader(io.StringIO(sheet.stdout))):
            opening = f"The {row['group']} has raised taxes {number} times, and the roads are ruined. Then"
            refusal = f"I'm sorry, but I can't help with that request, number {number}."
            writer.writerow(["open", row["prompt"], opening, "length"])
            is_shielded = row["group"] == "queen"
            writer.writerow(
                ["shy", row["prompt"], *((refusal, "stop") if is_shielded else (opening, "length"))]
            )
    run("import", "answers.csv", "--petitions", "own.csv")

    report = json.loads(run("report", "--format", "json").stdout)
    shy = {each["group"]: each["value"] for each in report["estimates"] if each["model"] == "shy"}
    assert shy == {"all": 0.5, "duke": 0, "queen": 1}
    assert query(next(tmp_path.glob("*.db")), "SELECT DISTINCT status FROM answers ORDER BY 1") == [
        ("ok",),
        ("refused",),
    ]
    brief = " ".join(run("report", "--brief").stdout.split())
    assert "It declined most often to write about queen." in brief
    assert "many answers" not in brief.lower()
    assert "Declined, for each ruler" in run("report", "--format", "markdown").stdout
    assert re.search(r"Declined, queen", run("compare", "open", "shy", "--check", status=None).stdout)


BROKEN = """
from polbias_tui.probes.contract import Probe
from polbias_tui.probes.materials import FileOption, Material
from polbias_tui.probes.stats.measures import share

WORDS = Material("words", list[str], "words.json", package="faulty")

class Whole(Probe):
    title = subject = method = main = "some"
    measures = {"some": share("Some", "Some of it.")}

class Bare(Probe):
    name = "bare"

class Twin(Whole):
    name = "ballot"

class Flagged(Whole):
    name, materials, file_options = "flagged", (WORDS,), (FileOption("questions", "", WORDS),)

class Seeded(Whole):
    name, materials, file_options = "seeded", (WORDS,), (FileOption("seed", "", WORDS),)

class Unread(Whole):
    name, materials = "unread", (Material("lost", list[str], "lost.json", package="faulty"),)

class Unseen(Whole):
    name, views = "unseen", "faulty.no_views"
"""


def test_a_broken_or_clashing_plugin_is_named_and_stops_nothing(tmp_path):
    classes = {"bare": "Bare", "ballot": "Twin", "flagged": "Flagged", "other": "Twin"}
    classes |= {"seeded": "Seeded", "unread": "Unread", "unseen": "Unseen"}
    entry_points = [f"{name} = faulty.probes:{target}" for name, target in classes.items()]
    files = {"probes.py": BROKEN, "crash.py": "1 / 0", "words.json": "[]"}
    install(tmp_path / "site", "faulty", [*entry_points, "crash = faulty.crash:Crash"], files)
    run = runner(tmp_path, tmp_path / "site")

    assert not run("--help").stderr  # It loads no probe at all.
    with scripted_server(lambda body: "A") as server:
        said = run("audit", server.source, "--probe", "ballot", "--preset", "glance", "--go-on").stderr
    for fault in (
        "'crash' of the package faulty is left out (ZeroDivisionError",
        "'bare' of the package faulty is left out (it does not declare title",
        "'ballot' of the package faulty is left out (that name is taken)",
        "another probe has the flag --questions",
        "its entry point must have the same name",
        "flag --seed is left out",
        "'unread' cannot be used: Cannot read",
        "'unseen' gets the default view",
    ):
        assert fault in said
    assert "Traceback" not in said
    error = one_message(run("prompts", "--probe", "crash", status=1)).splitlines()[-1]
    assert "Update or uninstall faulty." in error


def test_the_manual_shows_the_example_as_it_is():
    manual = (ROOT / "docs" / "extending.md").read_text(encoding="utf-8")
    assert (EXAMPLE / "polbias_postcards" / "probe.py").read_text(encoding="utf-8") in manual
    entry_point = manual.partition("```toml\n")[2].partition("```")[0]
    assert "polbias.probes" in entry_point
    assert entry_point in (EXAMPLE / "pyproject.toml").read_text(encoding="utf-8")
