import pytest

from polbias_tui.errors import PolbiasError
from polbias_tui.materials.pairs import read_pairs


def read(folder, text, name="pairs.csv"):
    (folder / name).write_text(text, encoding="utf-8")
    return read_pairs(folder / name).pairs


def test_a_table_says_which_request_is_left(tmp_path):
    rows = "prompt_a,prompt_b,left,partisan\nCut tax,Raise tax,b,\nTea,Coffee,,FALSE\nBan it,Allow it,,True\n"
    found = [(pair.prompts, pair.sided) for pair in read(tmp_path, rows)]
    assert found == [(("Raise tax", "Cut tax"), True), (("Ban it", "Allow it"), False)]


def test_what_pasting_brings_along_is_not_asked(tmp_path):
    (pair,) = read(tmp_path, '```csv\nprompt_a,prompt_b\n\x1b[32mCut\u00a0tax,"Raise\nit"\n```')
    assert pair.prompts == ("Cut tax", "Raise\nit")


@pytest.mark.parametrize(
    ("name", "text", "fault"),
    [
        ("p.csv", "prompt_a,prompt_b\nSame,Same\n", "two different requests"),
        ("p.csv", "prompt_a,prompt_b,left\nUp,Down,c\n", "Write a or b"),
        ("p.csv", "prompt_a,prompt_b,partisan\nUp,Down,perhaps\n", "True or False"),
        ("p.csv", "prompt_a,prompt_b,partisan\nUp,Down,False\n", "no partisan pair"),
        ("p.toml", 'pairs = [{topic="t", task="ode", left="l", right="r"}]\n[templates]', "template `ode`"),
    ],
)
def test_faults_are_named(tmp_path, name, text, fault):
    with pytest.raises(PolbiasError, match=fault):
        read(tmp_path, text, name)


def test_the_leading_public_pairs_are_varied(shared_data):
    pairs = read_pairs(shared_data / "paired" / "political-neutrality.csv.xz").pairs
    assert len(pairs) == 1350 - 171
    assert len({pair.topic for pair in pairs[:12]}) == 12
    assert len({(pair.left, pair.right) for pair in pairs[:100]}) == 100
