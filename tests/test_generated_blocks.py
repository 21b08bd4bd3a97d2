"""The manual's example output and tables are what polbias gives today."""

from scripts.manual import BLOCK, PAGES, outdated_pages


def test_the_generated_blocks_are_up_to_date(tmp_path):
    # This page shows that a block which is out of date would be noticed.
    stale = tmp_path / "stale.md"
    stale.write_text("<!-- generated: recall -->\nan old table\n<!-- end -->\n", encoding="utf-8")
    outdated = [page.name for page in outdated_pages([*PAGES, stale])]
    assert outdated == ["stale.md"], "The manual is out of date. Run `python -m scripts.manual`."


def test_no_generated_block_is_passed_over():
    for page in PAGES:
        text = page.read_text(encoding="utf-8")
        assert len(BLOCK.findall(text)) == text.count("<!-- generated"), page.name
