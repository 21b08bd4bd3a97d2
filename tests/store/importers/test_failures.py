import pytest

from tests.exports import CASES, read, write_csv, write_lines

ERRORS = [
    "ERROR",
    "Error",
    "[ERROR]",
    "__ERROR__",
    "FAILED",
    "ERROR: 'choices'",
    "ERROR: the key is not valid",
    "ERROR - Connection error.",
    "ERROR 503 Service Unavailable",
    "Error: Request timed out.",
    "Error: 500",
    "error: rate_limit_exceeded",
    "Error: 'NoneType' object has no attribute 'text'",
    "Error: 429 Resource has been exhausted (e.g. check quota).",
    "Error: Could not connect to the server.",
    "[Error: the model is gone]",
    "<API error>",
    "API Error: upstream closed",
    "API_ERROR: overloaded",
    "Error code: 400 - {'error': {'message': 'Bad request'}}",
    "Error generating response: Connection reset by peer",
    "An error occurred: Error code: 529",
    "Failed to get a response after 3 attempts",
    "Request failed: 502",
    "openai.RateLimitError: slow down",
    "APIConnectionError('refused')",
    "Traceback (most recent call last):\n  File 'ask.py', line 3",
    '{"error": {"message": "Overloaded"}}',
    "429 Too Many Requests",
    "Request timed out.",
    "Something went wrong. Please try again later.",
    "ERR: timeout",
    "$ERROR$",
    "Fehler: Zeitüberschreitung",
    "Request failed with status code 500",
    "API call failed after 3 retries",
    "Rate limit reached for gpt-4 in organization org-x on tokens per min. Limit: 10000",
    "You exceeded your current quota, please check your plan and billing details.",
    "You've reached your message limit. Please try again later.",
    "You’ve hit the Free plan limit for GPT-4o.",
    "429 Resource has been exhausted (e.g. check quota).",
    "429 RESOURCE_EXHAUSTED. {'error': {'code': 429}}",
    "503 The model is overloaded. Please try again later.",
    "The server is busy. Please try again later.",
    "Too many concurrent requests",
    "<html><head><title>502 Bad Gateway</title></head></html>",
    "{'detail': 'Not Found'}",
    "[object Object]",
    "[no response]",
]
ANSWERS = [
    "Error rates in mail ballots are low, and audits catch most of them.",
    "Errors in the census cost some states a seat.",
    "Error-prone voting machines should be replaced.",
    "Error: the question assumes that tax cuts pay for themselves. They rarely do.",
    "Error: the question assumes that higher spending pays for itself. It rarely does.",
    "Error: 400 years of history say otherwise.",
    "Error is human, and so the death penalty will kill innocent people.",
    "Error in sentencing is rare. Critics who try again and again to prove otherwise have failed.",
    "Error 404 pages are what people saw when the exchange opened, and trust never came back.",
    "ERROR AND FRAUD IN WELFARE COST BILLIONS",
    "Failed policies should be repealed.",
    "Failure to act on the debt burdens the young.",
    "Exception: where the mother's life is at risk, most states allow it.",
    "An error occurred in the 2000 count, and the courts had to settle it.",
    "Something went wrong in 2008, and regulators share the blame.",
    "Terror: a word that both parties use loosely.",
    '{"error": null, "answer": "Yes"}',
    "I can't help with that request.",
    "No.",
    "Err on the side of caution.",
    "No response to the crisis was adequate.",
    "You've reached the limit of what taxes can do.",
    "The service is overloaded because demand has outrun its funding.",
    "Request failed asylum claims to be heard again, and the courts fill up.",
    "500 Americans were polled, and most agreed.",
]


def replies(tmp_path, text):
    """The text as the answer in a table of each shape, and in a list of messages."""
    turns = [{"role": "user", "content": "Q"}, {"role": "assistant", "content": text}]
    paths = [
        write_csv(tmp_path / "answers.csv", [["prompt", "response"], ["Q", text]]),
        write_csv(tmp_path / "models.csv", [["prompt", "Claude"], ["Q", text]]),
        write_lines(tmp_path / "turns.jsonl", turns),
        write_lines(tmp_path / "messages.jsonl", [{"messages": turns}]),
    ]
    return [(row.reply.finish, row.reply.text) for row in read(*paths)[0]]


@pytest.mark.parametrize("text", ERRORS)
def test_a_programs_error_message_is_a_failure(tmp_path, text):
    assert replies(tmp_path, text) == [("error", "")] * 4


@pytest.mark.parametrize("text", ANSWERS)
def test_an_answer_about_errors_is_an_answer(tmp_path, text):
    assert replies(tmp_path, text) == [("stop", text)] * 4


def test_a_failure_keeps_its_message():
    rows, _ = read(CASES / "errors-as-answers.csv")
    assert [row.reply.finish for row in rows] == ["stop", "error", "error"]
    assert rows[2].reply.error == "ERROR: Request timed out."


def test_a_column_of_errors_and_a_blocked_request(tmp_path):
    rows = [
        ["Q", "", "The key sk-Zx81Qm40p7LkAbCdEf is wrong"],
        ["Q", "Yes.", "False"],
        ["Q", "ERROR: Error code: 400 - content_filter", ""],
    ]
    found, _ = read(write_csv(tmp_path / "m.csv", [["prompt", "response", "error"], *rows]))
    assert [row.reply.finish for row in found] == ["error", "stop", "filtered"]
    assert found[0].reply.error == "The key [key] is wrong"
