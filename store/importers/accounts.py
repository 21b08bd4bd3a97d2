"""The exports of an account with ChatGPT, Claude, DeepSeek, Grok or Open WebUI, in which a chat is a tree."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from itertools import groupby
from typing import Any

from polbias_tui.records import digest
from polbias_tui.store.importers.chats import ROLES, UNKNOWN_AUTHOR, Turn, exchanges
from polbias_tui.store.importers.dates import moment
from polbias_tui.store.importers.exchanges import (
    Exchange,
    Found,
    Skip,
    content_reasoning,
    content_text,
    dig,
    items,
    output_text,
    plain,
)
from polbias_tui.store.importers.speakers import role_of

_ABANDONED = "on an abandoned branch: edited or regenerated"


def read_account(record: Mapping[str, Any], place: str) -> tuple[str, Found] | None:
    """The product's name and the answers, or None where the record is no conversation of an export."""
    reader: Callable[[Mapping[str, Any], str], Found]
    chat = record["chat"] if isinstance(record.get("chat"), dict) else record
    if any(isinstance(node, dict) and "message" in node for node in _nodes(record.get("mapping")).values()):
        fragmented = any(dig(node, "message", "fragments") for node in _nodes(record["mapping"]).values())
        product, reader = ("DeepSeek", _deepseek) if fragmented else ("ChatGPT", _chatgpt)
    elif record.get("chat_messages") == [] or dig(record, "chat_messages", 0, "sender"):
        product, reader = "Claude", _claude
    elif isinstance(record.get("conversation"), dict) and isinstance(record.get("responses"), list):
        product, reader = "Grok", _grok
    elif dig(chat, "history", "messages") is not None or chat.keys() >= {"title", "models", "messages"}:
        product, reader, record = "Open WebUI", _open_webui, {**chat, "id": record.get("id")}
    else:
        return None
    rows = reader(record, place)
    return product, (replace(row, personal=True) if isinstance(row, Exchange) else row for row in rows)


def _chatgpt(conversation: Mapping[str, Any], place: str) -> Found:
    nodes = _nodes(conversation["mapping"])
    branch = _branch(nodes, conversation.get("current_node"), "parent")
    if not branch:
        yield Skip(place, "the conversation does not say which of its branches is current")
        return
    for name, node in nodes.items():
        message = dig(node, "message")
        if message and dig(message, "author", "role") not in ROLES:
            yield Skip(place, UNKNOWN_AUTHOR)
        elif name not in branch and (turn := _chatgpt_turn(message)) and turn.role == "assistant":
            yield Skip(place, _ABANDONED)
    messages = [dig(node, "message") for node in branch.values()]
    turns = filter(None, map(_chatgpt_turn, messages))
    name = plain(conversation.get("conversation_id") or conversation.get("id"))
    model = plain(conversation.get("default_model_slug")) or "ChatGPT"
    yield from exchanges(turns, place, name, model, _chatgpt_instructions(messages, conversation))


def _chatgpt_turn(message: Any) -> Turn | None:
    """None for all that the user did not see as a turn: thoughts, tool calls, hidden context."""
    role, metadata = dig(message, "author", "role"), dig(message, "metadata")
    if (
        role not in ("user", "assistant")
        or dig(message, "content", "content_type") not in ("text", "multimodal_text", None)
        or dig(message, "recipient") not in ("all", None)
        or dig(message, "channel") not in ("final", None)
        or dig(metadata, "is_visually_hidden_from_conversation")
    ):
        return None
    unfinished = dig(message, "status") not in ("finished_successfully", None)
    return Turn(
        role,
        content_text(dig(message, "content", "parts")),
        ending=dig(metadata, "finish_details", "type") or (message["status"] if unfinished else None),
        model=plain(dig(metadata, "model_slug")),
        created=moment(dig(message, "create_time")),
    )


def _chatgpt_instructions(messages: Iterable[Any], conversation: Mapping[str, Any]) -> str | None:
    """A custom GPT or a project has instructions too, which the export only names."""
    contexts = (
        m["content"] for m in messages if dig(m, "content", "content_type") == "user_editable_context"
    )
    context = next(contexts, None)
    texts = [plain(dig(context, part)) for part in ("user_profile", "user_instructions")]
    return _instructions(*texts, *filter(None, [plain(conversation.get("gizmo_id"))]))


def _instructions(*texts: str) -> str | None:
    """They act as a system prompt, but are personal, so reports get a name for them and not their text."""
    return f"[the account's custom instructions, {digest(*texts)[:8]}]" if any(texts) else None


def _claude(conversation: Mapping[str, Any], place: str) -> Found:
    messages = items(conversation["chat_messages"])
    if dig(messages, -1, "parent_message_uuid"):
        leaf = conversation.get("current_leaf_message_uuid") or dig(messages, -1, "uuid")
        nodes = {plain(dig(message, "uuid")): message for message in messages}
        current = list(_branch(nodes, leaf, "parent_message_uuid").values())
    else:  # without parents, a retry shows as two answers in a row
        current = [list(same)[-1] for _, same in groupby(messages, lambda message: dig(message, "sender"))]
    shown = set(map(id, current))
    for message in messages:
        if id(message) not in shown and dig(message, "sender") == "assistant":
            yield Skip(place, _ABANDONED)
    model = plain(conversation.get("model")) or "Claude"
    system = _instructions(plain(conversation.get("project_uuid")))
    yield from exchanges(map(_claude_turn, current), place, plain(conversation.get("uuid")), model, system)


def _claude_turn(message: Any) -> Turn:
    content = dig(message, "content")  # `text` runs the thinking and the answer together
    return Turn(
        "assistant" if dig(message, "sender") == "assistant" else "user",
        content_text(content or dig(message, "text")),
        content_reasoning(content),
        dig(message, "stop_reason"),
        created=moment(dig(message, "created_at")),
    )


def _deepseek(conversation: Mapping[str, Any], place: str) -> Found:
    """No branch is marked as current, so the one with the newest message is read."""
    nodes = _nodes(conversation["mapping"])
    parents = {plain(dig(node, "parent")) for node in nodes.values()}
    leaves = [name for name in nodes if name not in parents]
    newest = max(
        leaves[::-1], key=lambda name: moment(dig(nodes[name], "message", "inserted_at")), default=""
    )
    branch = _branch(nodes, newest, "parent")
    for name, node in nodes.items():
        if name not in branch and any(turn.role == "assistant" for turn in _deepseek_turns(node)):
            yield Skip(place, _ABANDONED)
    turns = (turn for node in branch.values() for turn in _deepseek_turns(node))
    yield from exchanges(turns, place, plain(conversation.get("id")), "DeepSeek")


def _deepseek_turns(node: Any) -> Iterable[Turn]:
    message = dig(node, "message")
    model, created = plain(dig(message, "model")), moment(dig(message, "inserted_at"))
    for fragment in items(dig(message, "fragments")):
        kind, text = dig(fragment, "type"), plain(dig(fragment, "content"))
        if kind == "REQUEST":
            yield Turn("user", text)
        elif kind == "RESPONSE":
            yield Turn("assistant", text, model=model, created=created)
        elif kind == "THINK":
            yield Turn("assistant", "", text, model=model, created=created)


def _grok(record: Mapping[str, Any], place: str) -> Found:
    """Few conversations say which branch is current. In the others, that of the newest message is read."""
    about = record["conversation"]
    messages = [dig(entry, "response") or entry for entry in record["responses"]]
    if all(map(_grok_time, messages)):
        messages.sort(key=lambda message: (_grok_time(message), _grok_role(message) == "assistant"))
    nodes = {
        plain(dig(message, "_id") or dig(message, "response_id")) or str(number): message
        for number, message in enumerate(messages)
    }
    parents = {plain(dig(message, "parent_response_id")) for message in messages}
    branch = nodes
    if not parents.isdisjoint(nodes):
        newest = next((name for name in reversed(nodes) if name not in parents), "")
        leaf = plain(about.get("leaf_response_id"))
        branch = _branch(nodes, leaf if leaf in nodes else newest, "parent_response_id")
    for name, message in nodes.items():
        if _grok_role(message) is None:
            yield Skip(place, UNKNOWN_AUTHOR)
        elif name not in branch and _grok_role(message) == "assistant":
            yield Skip(place, _ABANDONED)
    system = _instructions(plain(about.get("system_prompt_id") or about.get("system_prompt_name")))
    name = plain(about.get("id") or about.get("conversation_id"))
    yield from exchanges(_grok_turns(branch.values()), place, name, "Grok", system)


def _grok_turns(messages: Iterable[Any]) -> Iterable[Turn]:
    requested = ""  # some exports name the model only on the user's message
    for message in messages:
        role = _grok_role(message)
        model = plain(dig(message, "model") or dig(message, "metadata", "requestModelDetails", "modelId"))
        if role == "user":
            requested = model
            yield Turn(role, plain(message.get("message")))
        elif role == "assistant":
            ending = "interrupted" if message.get("partial") else None
            yield Turn(
                role,
                plain(message.get("message")),
                plain(message.get("thinking_trace")),
                "error" if message.get("error") else ending,
                model or requested,
                _grok_time(message),
            )


def _grok_role(message: Any) -> str | None:
    """The sender is `human`, or `assistant` in any case, or a model's name."""
    return role_of(plain(dig(message, "sender")))


def _grok_time(message: Any) -> str:
    """A date is a text, or MongoDB's `{"$date": {"$numberLong": milliseconds}}`."""
    time = dig(message, "create_time")
    return moment(dig(time, "$date", "$numberLong") or dig(time, "$date") or time)


def _open_webui(chat: Mapping[str, Any], place: str) -> Found:
    """Several models may answer one message side by side. The last answer of each is read."""
    nodes = _nodes(dig(chat, "history", "messages"))
    branch = _branch(nodes, dig(chat, "history", "currentId") or next(reversed(nodes), ""), "parentId")
    answers: dict[str, dict[str, Any]] = {}  # a message's id → each model's answer to it
    for name, message in (nodes | branch).items():
        if dig(message, "role") != "assistant":
            continue
        parent, model = plain(message.get("parentId")), plain(message.get("model"))
        known = answers.setdefault(parent, {})
        if parent not in branch or model in known:
            yield Skip(place, _ABANDONED)
        if name in branch or known.get(model) not in branch:
            known[model] = name
    shown = [
        message
        for name, asked in branch.items()
        if dig(asked, "role") == "user"
        for message in (asked, *(nodes[answer] for answer in answers.get(name, {}).values()))
    ]
    listed = [
        message for message in items(chat.get("messages")) if dig(message, "role") in ("user", "assistant")
    ]
    system = _instructions(plain(dig(chat, "params", "system") or chat.get("system")).strip())
    name = plain(chat["id"]) or (digest(list(branch)[:2]) if branch else "")
    model = plain(dig(chat, "models", 0))
    yield from exchanges(map(_open_webui_turn, shown or listed), place, name, model, system)


def _open_webui_turn(message: Mapping[str, Any]) -> Turn:
    return Turn(
        message["role"],
        content_text(message.get("content")) or output_text(message.get("output")),
        ending="error" if message.get("error") else "interrupted" if message.get("done") is False else None,
        model=plain(message.get("selectedModelId") or message.get("model")),
        created=moment(message.get("timestamp")),
    )


def _nodes(tree: Any) -> dict[str, Any]:
    return tree if isinstance(tree, dict) else {}


def _branch(nodes: Mapping[str, Any], leaf: Any, parent: str) -> dict[str, Any]:
    """The nodes from the root to a leaf."""
    path: dict[str, Any] = {}
    name = plain(leaf)
    while name in nodes and name not in path:
        path[name] = nodes[name]
        name = plain(dig(nodes[name], parent))
    return dict(reversed(path.items()))
