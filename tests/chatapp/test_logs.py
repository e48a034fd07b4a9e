import json
import logging

import pytest
from django.db import IntegrityError, OperationalError

from agents import BackendError, Cause
from chatapp.logs import Formatter

SECRET = "falcon"


@pytest.fixture
def lines(caplog):
    def lines():
        text = "\n".join(map(Formatter().format, caplog.records))
        assert SECRET not in text
        return [json.loads(line) for line in text.splitlines()]

    return lines


@pytest.mark.parametrize(
    ("error", "said"),
    [
        (KeyError(SECRET), "KeyError"),
        (IntegrityError(f"Failing row contains ({SECRET})"), "IntegrityError"),
        (OperationalError(f"disk I/O error\nCONTEXT: {SECRET}"), "OperationalError: disk I/O error"),
        (OSError(28, "No space left on device", SECRET), "OSError: No space left on device"),
        (BackendError(Cause.REJECTED, SECRET), "BackendError: rejected"),
        (BackendError(Cause.UNAVAILABLE, f"HTTP 503: {SECRET}"), "BackendError: unavailable (HTTP 503)"),
    ],
)
def test_an_error_is_named_with_its_places_and_without_what_it_quotes(lines, error, said):
    try:
        raise error from ValueError(SECRET)
    except Exception:
        logging.getLogger("chatapp.runs").exception("Run %d failed: %s", 7, error)
    (line,) = lines()
    assert (line["level"], line["message"], line["error"]) == ("error", f"Run 7 failed: {said}", said)
    assert ("test_logs.py" in line["traceback"][0], line["traceback"][1:]) == (True, [said, "ValueError"])


def test_a_group_of_errors_names_its_first(lines):
    logging.getLogger("chatapp").error("It failed.", exc_info=ExceptionGroup(SECRET, [KeyError(SECRET)]))
    assert lines()[0]["traceback"] == ["ExceptionGroup", "KeyError"]


def test_a_librarys_values_are_left_out_however_it_passes_them(lines):
    logging.getLogger("library").warning("Cannot read %s", SECRET)
    logging.getLogger("library").warning(f"Cannot read {SECRET}")
    assert [(line["message"], line["at"][:12]) for line in lines()] == [
        ("Cannot read %s", "test_logs.py"),
        (None, "test_logs.py"),
    ]


def test_a_request_that_fails_is_known_by_its_route_and_not_its_path(lines, client, db, monkeypatch):
    monkeypatch.setattr("chatapp.accounts.tokens.digest", lambda token: {}[token])
    client.raise_request_exception = False
    client.get(f"/setup/{SECRET}/")
    assert [(line["route"], line["status"], line["error"]) for line in lines()] == [
        ("setup/<str:token>/", 500, "KeyError")
    ]
