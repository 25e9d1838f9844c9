"""An OpenAI-compatible server, through the official client."""

import os
import re
from collections.abc import Callable
from typing import Any, TypeVar
from urllib.parse import parse_qsl, urlencode, urlsplit, urlunsplit

from unseen.common.messages import UnseenError, install_command

T = TypeVar("T")

KEY_VARIABLE = "OPENAI_API_KEY"
# The client waits longer before each retry, or for as long as the server's Retry-After says.
RETRIES = 4
TIMEOUT_SECONDS = 120
# After this many requests in a row have failed, retries and all, the server is taken to be down.
FAILURES_TO_GIVE_UP = 8
_AZURE_VERSION = "api-version"
_ABOUT_THE_REQUEST = (400, 413, 422)
_MAX_MESSAGE_CHARACTERS = 300
# An echoed header, or a key with only its middle starred out.
_CREDENTIAL = re.compile(r"(?:Bearer|Basic) \S{8,}|[\w-]+\*{3,}[\w-]*")


class NoAnswerError(Exception):
    """A request gave nothing usable. The message never holds the key."""

    def __init__(self, cause: str, status: int | None = None, said: str = "") -> None:
        super().__init__(f"{cause}: {said}" if said else cause)
        self.status, self.said = status, said  # the server's own words

    @property
    def is_refusal(self) -> bool:
        """The server works, and may take another request."""
        return self.status in _ABOUT_THE_REQUEST


def public_url(url: str) -> str:
    """Without the parts that may hold a secret."""
    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid:
        raise UnseenError(
            "the endpoint is not an http or https URL", fix="http://localhost:8000/v1"
        )
    query = urlencode([pair for pair in parse_qsl(parts.query) if pair[0] == _AZURE_VERSION])
    host, path = parts.netloc.rpartition("@")[2], parts.path.rstrip("/")
    return urlunsplit((parts.scheme, host, path, query, ""))


class Endpoint:
    """Safe to share between threads."""

    def __init__(self, url: str) -> None:
        self.url = public_url(url)
        try:
            import openai
        except ImportError:
            cause = "an endpoint needs the package openai, from the `judge` extra"
            raise UnseenError(cause, fix=install_command("judge")) from None
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise UnseenError(f"{KEY_VARIABLE} holds characters that a key cannot have")
        # The client insists on a key, and local servers take any.
        parts = urlsplit(url)
        query = dict(parse_qsl(parts.query, keep_blank_values=True))
        self._client = openai.OpenAI(
            base_url=urlunsplit(parts._replace(query="", fragment="")),
            default_query=query,
            default_headers={"api-key": self._key}
            if _AZURE_VERSION in query and self._key
            else None,
            api_key=self._key or "none",
            max_retries=RETRIES,
            timeout=TIMEOUT_SECONDS,
        )
        hidden = (value for name, value in query.items() if name != _AZURE_VERSION)
        secrets = self._key, parts.password or "", *hidden
        # A short one is a placeholder, and may well be a word.
        self._secrets = [secret for secret in secrets if len(secret) >= 8]
        self._failures, self._last_failure = 0, ""

    def call(self, request: Callable[[Any], T]) -> T:
        """What `request` makes of the client, or NoAnswerError."""
        import openai

        if self._failures >= FAILURES_TO_GIVE_UP:
            raise NoAnswerError(self._last_failure)
        status, said = None, ""
        try:
            result = request(self._client)
        except openai.APIStatusError as error:
            status, said = error.status_code, self._message_in(error.body)
            cause = f"the server answered {status}"
            cause += f" (is {KEY_VARIABLE} right?)" if status in (401, 403) else ""
            cause += " (are the URL and the model's name right?)" if status == 404 else ""
        except openai.APITimeoutError:
            cause = "the server did not answer in time"
        except openai.APIConnectionError:
            cause = "the server could not be reached"
        except (openai.OpenAIError, ValueError, TypeError, AttributeError, LookupError):
            # The client does not check a body's shape, so a wrong one fails in any of these ways.
            raise NoAnswerError("the answer was malformed") from None
        else:
            self._failures = 0
            return result
        failure = NoAnswerError(cause, status, said)
        if not failure.is_refusal:
            self._failures, self._last_failure = self._failures + 1, str(failure)
        raise failure

    def without_key(self, text: str) -> str:
        """A server may echo its request."""
        for secret in self._secrets:
            text = text.replace(secret, "[key]")
        return text

    def _message_in(self, body: object) -> str:
        """One printable line. The client has unwrapped `error`; FastAPI's field is `detail`."""
        if isinstance(body, dict):
            body = body.get("message") or body.get("detail") or body
        line = " ".join(self.without_key(str(body or "")).split())[:_MAX_MESSAGE_CHARACTERS]
        return _CREDENTIAL.sub("[key]", "".join(filter(str.isprintable, line)))
