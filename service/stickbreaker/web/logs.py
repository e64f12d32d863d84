"""Logs: one JSON object a line, with the request's id and never the caller's data."""

import logging
import sys
import traceback
from contextlib import suppress
from contextvars import ContextVar
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import orjson

logger = logging.getLogger("stickbreaker")
request_id: ContextVar[str | None] = ContextVar("request_id", default=None)


def _line(level: str, message: str, **fields: Any) -> str:
    line = {"time": datetime.now(UTC), "level": level, "message": message, "request_id": request_id.get()}
    return orjson.dumps(line | fields).decode()


def log_request(**fields: Any) -> None:
    """Written directly, since a log record would take a tenth of a small request's time."""
    if logger.isEnabledFor(logging.INFO):
        with suppress(OSError):  # a closed log must not fail the request
            sys.stdout.write(_line("info", "request", **fields) + "\n")
            sys.stdout.flush()


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, Any] = {}
        if record.exc_info and record.exc_info[0]:
            # An exception's message may quote the request, so only its type and its path are kept.
            frames = traceback.extract_tb(record.exc_info[2])
            line["error"] = record.exc_info[0].__name__
            line["trace"] = [f"{Path(frame.filename).name}:{frame.lineno} {frame.name}" for frame in frames]
        return _line(record.levelname.lower(), record.getMessage().strip(), **line)


def log_failure(error: BaseException) -> None:
    logger.error("The request failed", exc_info=error)


def log_config(level: str) -> dict[str, Any]:
    """For `logging.config.dictConfig`. Python's warnings are left out, since they too may quote data."""
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"json": {"()": JsonFormatter}},
        "handlers": {
            "out": {"class": "logging.StreamHandler", "formatter": "json", "stream": "ext://sys.stdout"}
        },
        "root": {"handlers": ["out"], "level": "WARNING"},
        "loggers": {
            "stickbreaker": {"level": level.upper()},
            "uvicorn.error": {"level": level.upper()},
            "py.warnings": {"level": "ERROR"},
        },
    }
