"""Logs: one JSON object a line, with the request's id and never the caller's data."""

import logging
import traceback
from contextvars import ContextVar
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import orjson

logger = logging.getLogger("stickbreaker")
request_id: ContextVar[str | None] = ContextVar("request_id", default=None)


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "message": record.getMessage().strip(),
            "request_id": request_id.get(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info and record.exc_info[0]:
            # An exception's message may quote the request, so only its type and its path are kept.
            frames = traceback.extract_tb(record.exc_info[2])
            line["error"] = record.exc_info[0].__name__
            line["trace"] = [f"{Path(frame.filename).name}:{frame.lineno} {frame.name}" for frame in frames]
        return orjson.dumps(line).decode()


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
