"""Keeps the credentials in URIs out of messages, logs and stored files."""

import re

# A password may hold `/` and `@`. Hiding too much of an odd URI is the lesser harm.
_CREDENTIALS = re.compile(r"(?<=://)[^\s/:]*(?::\S*)?@")
_SECRET_OPTIONS = re.compile(
    r"(?i)([?&;][\w-]*(?:key|secret|token|password|pwd|sig)\w*=)[^&;\s'\"]+"
)


def redact(text: str) -> str:
    """The text without the credentials of any URI in it."""
    return _SECRET_OPTIONS.sub(r"\1***", _CREDENTIALS.sub("", text))
