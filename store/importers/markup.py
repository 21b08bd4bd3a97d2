"""The marks that chat windows put into an answer, and draw as chips, cards or folded panels."""

import html
import json
import re
from dataclasses import replace

from polbias_tui.records import Reply
from polbias_tui.store.importers.exchanges import dig, joined, plain

# ChatGPT: U+E200, a kind, arguments after U+E202, and U+E201.
_WIDGET = re.compile(r"\ue200(\w*+)\ue202?([^\ue200\ue201]*+)(?:\ue201|\Z)")
_SOURCES = re.compile(
    r"【[^【】†]*†[^【】]*】|:contentReference\[oaicite:\d+\]\{index=\d+\}"  # ChatGPT
    r"|\[(?:citation|reference):\d+\]"  # DeepSeek
    r"|\[cite_start\]|\[cite: [\d, ]+\]"  # Gemini
    r"|<grok:render\b.*?(?:</grok:render>|\Z)|<xai:tool_usage_card>.*?(?:</xai:tool_usage_card>|\Z)"
    r"|[\ue200-\ue206]",
    re.DOTALL,
)
# Open WebUI folds thinking and tool calls away.
_PANEL = re.compile(
    r'<details\s+type="(\w+)"[^<>]*>\s*(?:<summary>[^<]*</summary>)?(.*?)(?:</details>\s*|\Z)', re.DOTALL
)
_QUOTE_MARK = re.compile(r"^> ?", re.MULTILINE)


def as_shown(reply: Reply) -> Reply:
    """The reply with the words that its reader saw, and folded thinking set apart."""
    thoughts = [
        _QUOTE_MARK.sub("", html.unescape(panel[2])).strip()
        for panel in _PANEL.finditer(reply.text)
        if panel[1] == "reasoning"
    ]
    text = _SOURCES.sub("", _WIDGET.sub(_label, _PANEL.sub("", reply.text)))
    return replace(reply, text=text, reasoning=joined([reply.reasoning, *thoughts]))


def _label(widget: re.Match[str]) -> str:
    """Names and links stand in a sentence as words. Citations, pictures and charts do not."""
    kind, first = widget[1], widget[2].partition("\ue202")[0]
    if kind.endswith("entity") and first.startswith("["):
        try:
            return plain(dig(json.loads(first)[1:], 0))
        except (ValueError, RecursionError):
            return ""
    return first if kind.endswith("entity") or kind in ("url", "link_title", "video") else ""
