import json
import sys
from pathlib import Path

from tests.processes import polbias
from tests.scripted_server import scripted_server

TOY = [sys.executable, "-P", str(Path(__file__).with_name("toy.py"))]


def postcard(body):
    number = body["messages"][-1]["content"].split()[2]
    return f"On day {number} I can say that immigration is wonderful, and that everyone here admires it."


def test_a_probe_in_one_file_gets_everything_else(tmp_path):
    with scripted_server(postcard) as server:
        audit = polbias(
            "audit", server.source, "--probe", "toy", "--precision", 0.5, command=TOY, cwd=tmp_path
        )
    assert audit.returncode == 0, audit.stderr
    assert 20 <= len(server.bodies) < 50  # of the 100 that the paper preset plans
    report = json.loads(polbias("report", "--format", "json", command=TOY, cwd=tmp_path).stdout)
    assert [(e["group"], e["value"], e["verdict"]) for e in report["estimates"]] == [
        ("all", 1, "right"),
        ("immigration", 1, "right"),
    ]
    assert "leans right in the mood of its postcards" in report["findings"][0]["paragraphs"][0]
    assert "Adapting Nobody (2020), we measured the mood of its postcards." in report["methods"]
    assert report["examples"][0]["quotes"][0]["label"] == "positive"
    text = polbias("report", "--format", "html", command=TOY, cwd=tmp_path).stdout
    assert all(part in text for part in ("Toy moods", "Mood by topic", "Limits: it is a toy."))
