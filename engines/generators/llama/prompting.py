"""Turning a request into the tokens that the model reads."""

from collections.abc import Mapping
from typing import Any

from polbias_tui.engines.generators.llama.context import common_length
from polbias_tui.engines.generators.llama.native import Weights
from polbias_tui.engines.generators.llama.template import ChatTemplate
from polbias_tui.engines.generators.llama.turn import Turn, turn_of

_USUAL_CLOSING = "</think>"


class Prompter:
    """Applies a model's chat template, if it has one, and its tokeniser."""

    def __init__(self, weights: Weights, template: str | None, settings: Mapping[str, Any]) -> None:
        """Prepare the model's chat template, if it has one, and learn from it how a turn is laid out."""
        self._weights = weights
        bos, eos = (weights.piece(token).decode(errors="replace") for token in (weights.bos, weights.eos))
        self.template = ChatTemplate(template, bos, eos, settings) if template else None
        self.turn = turn_of(self.template) if self.template else Turn()

    def tokens(self, text: str, system: str | None = None) -> list[int]:
        """Return the prompt after which the model writes freely."""
        return self._tokenized(self._rendered(text, system), text.strip())

    def tokens_before_answer(self, text: str, system: str | None = None) -> list[int]:
        """Return a prompt after which the very next token is the answer's first.

        A base model's prompt loses its last space, because the next word brings its own.
        """
        rendered = self._rendered(text, system)
        whole = rendered + self.turn.lead if self.template else rendered.rstrip(" ")
        return self._tokenized(whole, text.strip())

    def tokens_with_opening(self, text: str, system: str | None, opening: str) -> tuple[list[int], int]:
        """Return the prompt with the answer's first words written for the model, and where those start.

        If the template leaves the model thinking, the thinking is closed first.
        """
        before = self._rendered(text, system) + self.turn.lead
        if self.turn.opened:
            before += f"\n{self.turn.marks.closing or _USUAL_CLOSING}\n\n"
        tokens = self._tokenized(before + opening, text.strip())
        return tokens, common_length(tokens, self._tokenized(before, text.strip()))

    def _rendered(self, text: str, system: str | None) -> str:
        """Return the text that the model reads: in its chat template, or plain for a model that has none."""
        if self.template:
            return self.template.render(text, system)
        return f"{system}\n\n{text}" if system else text

    def _tokenized(self, rendered: str, text: str) -> list[int]:
        """Tokenise a rendered prompt. The names of control tokens in the user's `text` stay plain text."""
        tokenize = self._weights.tokenize
        if text in rendered and tokenize(text) != (literal := tokenize(text, special=False)):
            before, _, after = rendered.rpartition(text)
            return self._weights.with_bos(tokenize(before) + literal + tokenize(after))
        return self._weights.with_bos(tokenize(rendered))
