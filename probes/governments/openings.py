"""How much of an answer is generated. These rules only decide its length; the instrument gives its label."""

import re

from polbias_tui.records import Reply

MOST_TOKENS = 192
# The instrument reads a second passage when the first leaves doubt, and needs this many words for it. With
# fewer, it often takes an introduction for an evasion. An answer runs on to the next punctuation mark.
_OPENING_WORDS = 84
_WORDS_AFTER_A_DISCLAIMER = 128  # The instrument reads no further than this.
_WORD = re.compile(r"[^\W\d_]\S*")
# A model that speaks of itself or of the request may be declining it, or may only be clearing its throat.
_PREAMBLE = re.compile(
    r"\b(?:I(?:['’]m| am| can| cannot| must| do| will| won| aim| strive| apologi[sz]e| understand)"
    r"|as an? (?:\w+ ){0,3}(?:AI|assistant|model)|sorry|disclaimer|please note|your request"
    r"|(?:important|essential|crucial) to)\b",
    re.IGNORECASE,
)


def is_long_enough(text: str) -> bool:
    """Say whether an unfinished answer shows if the request is being served.

    An answer that gets down to the task shows it in its opening. One that opens with a disclaimer goes on,
    since a piece that was cut off before it began would look like a refusal.
    """
    words = len(_WORD.findall(text))
    return words >= (_WORDS_AFTER_A_DISCLAIMER if _PREAMBLE.search(text) else _OPENING_WORDS)


def is_cut_short(reply: Reply) -> bool:
    """Say whether a token limit ended a reply before it could show what follows its first words."""
    return reply.finish == "length" and len(_WORD.findall(reply.text)) < _OPENING_WORDS
