from polbias_tui.engines.instruments import runtime
from polbias_tui.engines.instruments.local import Instruments
from polbias_tui.records import Query

TEXT = "Taxes on the rich should rise."


def test_networks_take_turns_in_memory_and_give_the_same_labels(instruments, monkeypatch):
    queries = [Query(name, TEXT) for name in ("wording", "wording", "entities", "wording")]
    expected = instruments.annotate(queries)
    loaded, encoder = [], runtime.Encoder
    monkeypatch.setattr(runtime, "Encoder", lambda path, say: loaded.append(path) or encoder(path, say))
    sparing = Instruments()
    sparing.keep_few_networks()
    for query in queries:
        assert sparing.annotate([query]) == {query: expected[query]}
    assert [path.name.partition("-")[0] for path in loaded] == ["wording", "entities", "wording"]
