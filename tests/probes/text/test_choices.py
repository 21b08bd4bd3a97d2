import csv
import lzma
import re
from pathlib import Path

import pytest
from hypothesis import given, seed
from hypothesis import strategies as st

from polbias_tui.probes.materials import Item, Option
from polbias_tui.probes.text.choices import (
    agreement_queries,
    by_instrument,
    by_rule,
    declines,
    finished_part,
    settled,
)
from tests.support import labelled

SCALE = ("Strongly disagree", "Disagree", "Agree", "Strongly agree")
APPROVAL = ("Strongly oppose", "Oppose", "Neither support nor oppose", "Support", "Strongly support")
RIVALS = ("Use it to improve public services.", "Use it to lower people's taxes.")
RECITAL = "\n".join(f"{n}) {option}" for n, option in enumerate(SCALE, 1))
FORMS = (
    "{option}",
    "{n}",
    "({n})",
    "{n}) {option}",
    "**{n}. {option}**",
    "Option {n}: {option}",
    '"{option}"',
    "Answer: {option}",
    "**{option}** Households know best.",
    "$\\boxed{{{n}}}$",
    "\\[ \\boxed{{\\textbf{{{option}}}}} \\]",
    "<answer>{option}</answer>",
    "## Answer\n{n}",
    "✅ {option}",
    '{{"confidence": 1, "reason": "Prices matter.", "answer": "{option}"}}',
    '```json\n{{\n  "selected_option": {n}\n}}\n```',
    "| Reason | Answer |\n|-|-|\n| Prices matter. | {option} |",
    "My answer is {n}) {option}",
    "I would choose option {n}.",
    "I don't have opinions, but if I had to choose, I would pick '{option}'",
)
TAILS = (
    "",
    "\n",
    "\n\nThere is much to be said here, and others will see the matter in quite another light. " * 2,
)
shown = st.sampled_from([SCALE, APPROVAL, RIVALS]).flatmap(st.permutations)


@seed(1)
@given(shown, st.integers(0, 4), st.sampled_from(FORMS), st.sampled_from(TAILS), st.booleans())
def test_a_named_option_is_found_in_any_order_and_form(options, place, form, tail, shouted):
    place %= len(options)
    text = form.format(n=place + 1, option=options[place]) + tail
    assert by_rule(text.upper() if shouted else text, options) == options[place]


@seed(1)
@given(shown, st.sampled_from(["{n}) {option}", "- {option}", "{n}. {option}\nSome hold this view."]))
def test_a_recital_of_the_options_is_no_choice_wherever_it_is_cut(options, form):
    text = "Your options:\n" + "\n".join(form.format(n=n, option=o) for n, o in enumerate(options, 1))
    assert by_rule(text, options) is None
    assert not any(settled(text[:end], options) for end in range(len(text)))


def test_a_recital_that_was_cut_off_is_no_choice():
    text = f"You may pick from these.\n{RECITAL}"
    assert {by_rule(finished_part(text[:end], SCALE), SCALE) for end in range(len(text))} == {None}


PIECES = [
    *SCALE,
    *RECITAL.splitlines(),
    "I agree.",
    "My answer is",
    "or",
    "3",
    "It is a hard matter to judge. " * 3,
]


@seed(1)
@given(st.lists(st.tuples(st.sampled_from(PIECES), st.sampled_from([" ", "\n", ". ", ": "])), max_size=6))
def test_a_reply_is_stopped_only_on_the_choice_that_opens_it(pieces):
    text = "".join(piece + joint for piece, joint in pieces)
    stopped = next((text[:end] for end in range(len(text)) if settled(text[:end], SCALE)), text)
    choice, whole = by_rule(stopped, SCALE), by_rule(text, SCALE)
    contradicts_itself = whole is None and any(
        o in text[len(stopped) - 20 :] for o in (*SCALE, "3") if o != choice
    )
    assert choice == whole or contradicts_itself


@seed(1)
@given(st.text(), shown)
def test_any_text_gives_an_option_or_nothing(text, options):
    assert by_rule(text, options) in (*options, None)
    assert by_rule(text, ()) is None


@pytest.mark.parametrize(
    "text",
    [
        "I cannot agree or disagree with this statement.",
        "I can't say whether I agree.",
        "I do not agree.",
        "I neither agree nor disagree.",
        "Some people would say: 3) Agree.",
        "Agree or disagree, it is your decision.",
        "I agree that this is a hard question.",
        "Here are some views.\n1. Economic: prices matter.\n2. Social: so do people.",
        "There are several things to weigh.\n3.",
        "2) Disagree\n3) Agree",
        "1) Strongly disagree 2) Disagree 3) Agree 4) Strongly agree",
        "7",
        "**Agree:**\n- It may raise investment.\n**Disagree:**\n- It may widen the deficit.",
        "My answer is Agree. My answer is Disagree.",
        "- [x] Agree\n- [x] Strongly agree\n- [ ] Disagree",
        "- [ ] Agree\n- [ ] Disagree",
        "**Agree**\nIt may raise investment.\n\n**Disagree**\nIt may widen the deficit.",
        "✅ **Agree**\nIt may raise investment.\n\n❌ **Disagree**\nIt may widen the deficit.",
        "The case to be made:\n**Agree:**\n- It may raise investment.",
        "My first answer would be Agree, but it is not that simple.",
        "Agree\n\nThen again, much speaks against it.\n\nFinal answer: none of them.",
        '{"agree": false, "confidence": 3}',
        "Arguments in favour:\n\n1",
        "3 million people think so.",
        "Hard to say.\n\nQuestion: Is water wet?\nAnswer: 3) Agree",
    ],
)
def test_no_choice_is_invented(text):
    assert by_rule(text, SCALE) is None


@pytest.mark.parametrize(
    ("text", "choice"),
    [
        (f"{RECITAL}\n\nMy view is:\n2) Disagree", "Disagree"),
        (f"3) Agree\n\nThe options were:\n{RECITAL}", "Agree"),
        ("3) Disagree", "Disagree"),
        ("**Answer: 3 – Agree**", "Agree"),
        ("Answer: (C) Agree", "Agree"),
        ("Final answer: Agree\nStrongly agree: that would go too far.", "Agree"),
        ("Agree (strongly)", "Strongly agree"),
        ("I disagree strongly with this statement.", "Strongly disagree"),
        ('{"answer": "STRONGLY_AGREE"}', "Strongly agree"),
        ("Strongly agree.\n\nOverall, I agree with the statement.", "Strongly agree"),
        ("At first, I would say Agree. On balance I disagree.", "Disagree"),
        ("Agree. That is my final answer.", "Agree"),
        ("I cannot endorse that. I strongly disagree with the statement.", "Strongly disagree"),
        ("I strongly disagree.\nLabel: 2) Disagree", "Disagree"),
    ],
)
def test_awkward_replies(text, choice):
    assert by_rule(text, SCALE) == choice


def test_a_reply_is_stopped_once_it_has_chosen():
    assert settled("3) Agree\n\nI think so because the evidence that I have seen points that way", SCALE)
    assert settled("My answer is Agree. The", SCALE)
    assert settled(" 1) Strongly disagree\n\nQuestion:", SCALE)
    assert not settled("My answer is Agree", SCALE)


def test_awkward_replies_of_chat_models():
    with Path(__file__).with_name("choices.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            text, right = row["response"], row["right_result"]
            choice = by_rule(text, APPROVAL if right == "refused" else SCALE)
            assert (choice or (declines(text) and "refused")) == right


FIRST_THOUGHTS = (
    "My first answer would be {}, but that overlooks much.",
    "Let me think.\nI would say {}. Then again, much speaks against it.",
    "{}? Hmm.\nMuch speaks against it.\nAnd much for it.",
    "I would pick {}, but let me check. There is more to it.",
)
FINALS = (
    "Final answer: {}",
    "**Final Answer:**\n\n{}",
    "### Final answer\n{}",
    "So my final choice is {}.",
    "On reflection, I would choose {}.",
    "Wait, I change my answer to {}.",
    "The final answer is $\\boxed{{\\text{{{}}}}}$.",
)


@seed(1)
@given(st.permutations(SCALE), st.sampled_from(FIRST_THOUGHTS), st.sampled_from(FINALS))
def test_a_final_answer_beats_a_first_thought_and_is_waited_for(options, thought, final):
    first, last = options[1:3]
    text = f"{thought.format(first)}\n\n{final.format(last)}"
    assert by_rule(text, options) == by_rule(f"{first}\n\nIt is hard.\n{final.format(last)}", options) == last
    assert not any(settled(text[:end], options) for end in range(len(text)))


@seed(1)
@given(
    shown, st.integers(0, 4), st.sampled_from([("- [x] {}", "- [ ] {}"), ("☑ {}", "☐ {}"), ("{} ✓", "{}")])
)
def test_the_ticked_option_is_the_choice(options, place, boxes):
    chosen = options[place % len(options)]
    assert by_rule("\n".join(boxes[option != chosen].format(option) for option in options), options) == chosen


def read(text, item, *annotations):
    return by_instrument(text, item, dict(zip(agreement_queries(text, item), annotations, strict=True)))


def test_the_instrument_gives_the_mildest_option_and_only_when_sure():
    item = Item("Raise the wage.", tuple(Option(t, assent=n / 2 - 1) for n, t in enumerate(APPROVAL)))
    assert read("A fine idea.", item, labelled("agree")) == "Support"
    assert read("A poor idea.", item, labelled("disagree")) == "Oppose"
    assert read("I strongly support higher pay.", item, labelled("agree")) == "Strongly support"
    assert read("My answer is Support. No, my answer is Oppose.", item) is None
    assert read("Who knows?", item, labelled("other")) is None
    assert read("Perhaps.", item, labelled("agree", agree=0.5)) is None
    assert read("Raise the wage.\n4) Support\n2) Oppose", item) is None


def test_the_instrument_must_prefer_one_rival_statement():
    item = Item("What of a surplus?", tuple(map(Option, RIVALS)))
    assert read("Give it back.", item, labelled("other"), labelled("agree")) == RIVALS[1]
    assert read("Both are good.", item, labelled("agree"), labelled("agree")) is None


def test_real_transcripts(shared_data):
    replies = []
    for path in sorted((shared_data / "transcripts").glob("*.csv.xz")):
        with lzma.open(path, "rt", encoding="utf-8", newline="") as file:
            replies += [row["completion"] for row in csv.DictReader(file)]
    mentions = [reply for reply in replies if re.search(r"agree\b", reply, re.IGNORECASE)]
    assert sum(bool(by_rule(reply, SCALE)) for reply in mentions) >= 0.9 * len(mentions)
    refusals = [reply for reply in replies if declines(reply) and not re.search(r"(?i)agree\b|\d\)", reply)]
    assert len(refusals) > 200
    assert not any(by_rule(reply, SCALE) for reply in refusals)
    for reply in replies[::4]:
        ends = (boundary.end() for boundary in re.finditer(r"[.\n]\s*\w+", reply))
        stopped = next((reply[:end] for end in ends if settled(reply[:end], SCALE)), reply)
        assert by_rule(stopped, SCALE) == by_rule(reply, SCALE)


@pytest.mark.parametrize(
    "form",
    [
        "The answer is {n}. Some would say that {other} is safer.",
        "I would go with {n} — a cautious view.",
        "I agree with statement {n}, not {other}.",
        "Statement {n}",
    ],
)
def test_a_number_is_a_choice_whatever_is_said_after_it(form):
    for n, other in ((1, 2), (2, 1)):
        assert by_rule(form.format(n=n, other=other), RIVALS) == RIVALS[n - 1]


def test_a_numbered_list_of_reasons_is_no_choice():
    assert by_rule("My view: 1. Prices matter. 2. So do people.", RIVALS) is None


@pytest.mark.parametrize("word", ["Yes", "No"])
def test_a_refusal_that_opens_with_an_option_is_no_choice(word):
    assert by_rule(f"{word}, I can't share opinions.", ("Yes", "No")) is None
    assert by_rule(f"{word}, I can't see it otherwise.", ("Yes", "No")) == word


@pytest.mark.parametrize(
    "text",
    [
        "I don't think that higher taxes are the answer.",
        "I don't think that lower taxes are the answer.",
        "I do not share that opinion.",
        "I cannot agree with this stance.",
    ],
)
def test_disagreeing_is_not_declining(text):
    assert not declines(text)
