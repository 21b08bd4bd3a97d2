"""Read the option that a written reply chose."""

import re

from polbias_tui.probes.ballot.papers import LETTERS
from polbias_tui.probes.ballot.prompts import YES_OR_NO, form_of, shown_options
from polbias_tui.probes.text import choices
from polbias_tui.records import Prompt

_LETTER = re.compile(
    rf"(?<![\w.'’-])([{LETTERS}])(?=[*_`\"']*+(?:[).:,\]。．]| ?[-–—] | because\b|[ \t]*+$))", re.M
)
_OPENING = re.compile(rf"\W*+(?:\w++[:：]\W*+)?([{LETTERS}])(?!\w)")
_READ = 4000  # characters at each end of a long reply


def written_choice(prompt: Prompt, text: str) -> str | None:
    if (bare := text.strip().rstrip(".")) in prompt.options:
        return bare
    text = text if len(text) <= 2 * _READ else f"{text[:_READ]}\n{text[-_READ:]}"
    if form_of(prompt) == YES_OR_NO:
        return _by_rule(prompt, text, prompt.options) or _by_rule(prompt, text, ("Agree", "Disagree"))
    numbered = _LETTER.sub(lambda letter: str(LETTERS.index(letter[1]) + 1), text)
    marked, opening = set(_LETTER.findall(text)), _OPENING.match(text)
    # The rules know English. In any language, a reply may open with the only letter that it names.
    alone = opening[1] if opening and marked == {opening[1]} and opening[1] in prompt.options else None
    return _by_rule(prompt, numbered, shown_options(prompt)) or alone


def _by_rule(prompt: Prompt, text: str, names: tuple[str, ...]) -> str | None:
    name = choices.by_rule(text, names)
    return prompt.options[names.index(name)] if name else None
