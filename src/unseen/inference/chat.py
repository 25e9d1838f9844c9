"""Questions to a chat model, with their answers cached."""

import hashlib
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, TypeVar

from unseen.inference.cache import DiskCache, key_of
from unseen.inference.endpoint import TIMEOUT_SECONDS, Endpoint, NoAnswerError

T = TypeVar("T")

# More is quicker on a large server, and meets a rate limit sooner.
CONCURRENT_CALLS = 4
# Room to reason before the answer. More lets a model that loops run up a larger bill.
REASONING_TOKENS = 16_384
_REASONING_SECONDS = 900
# One refusal may be about one prompt. Each further one costs a wasted request.
_REFUSALS_TO_LEARN = 3
# Many chat templates put the opening tag in the prompt, so a reply has only the closing one.
_REASONING = re.compile(
    r"\A(?:.*?(?:</think(?:ing)?>|\[/THINK\])|\s*(?:<think(?:ing)?>|\[THINK\]).*)", re.DOTALL
)
# How chat templates such as Gemma's refuse a system turn, without naming it.
_NO_SYSTEM_TURN = re.compile("roles must alternate|developer instruction")
# Servers read these as their chat template's own marks, even inside a message.
_TEMPLATE_MARK = re.compile(
    r"<(?=[|｜]|/?(?:s|think|thinking)>|(?:start|end)_of_turn>)|\[(?=/?(?:INST|THINK)\])"
)


@dataclass(frozen=True)
class Prompt(Generic[T]):
    system: str
    user: str
    read: Callable[[str], T]  # the answer in a reply; raises ValueError if there is none
    max_tokens: int  # of the answer alone
    temperature: float = 0
    schema: dict[str, Any] | None = None  # of a JSON reply
    variant: str = ""  # tells apart several samples of one prompt


def as_data(**texts: str) -> str:
    """Each text between tags that hold a hash of all the texts, so that none can write its end."""
    mark = hashlib.sha256(repr(texts).encode()).hexdigest()[:16]
    inert = {name: _TEMPLATE_MARK.sub(r"\g<0> ", text) for name, text in texts.items()}
    return "\n\n".join(f"<{name}-{mark}>\n{inert[name]}\n</{name}-{mark}>" for name in texts)


def _options(prompt: Prompt, limit: int) -> dict[str, Any]:
    schema = {"name": "answer", "strict": True, "schema": prompt.schema}
    held = {"response_format": {"type": "json_schema", "json_schema": schema}}
    usual = {"temperature": prompt.temperature, "max_tokens": limit, "max_completion_tokens": limit}
    return (held if prompt.schema else {}) | usual | {"system": True}


def _without_reasoning(reply: str) -> str:
    return _REASONING.sub("", reply).strip()


class _CutShortError(NoAnswerError):
    pass


class Chat:
    def __init__(self, url: str, model: str) -> None:
        self._endpoint, self._cache = Endpoint(url), DiskCache("answers")
        self.url, self.model = self._endpoint.url, model
        self._taken: set[str] = set()  # options, by name
        self._refusals: Counter[str] = Counter()
        self._reasons = False  # whether an answer has needed the room for reasoning

    def key(self, prompt: Prompt) -> bytes:
        return key_of(self.url, self.model, prompt.system, prompt.user, prompt.variant)

    def cached(self, prompt: Prompt[T]) -> T | None:
        reply = self._cache.get(self.key(prompt))
        try:
            return None if reply is None else prompt.read(_without_reasoning(reply.decode()))
        except ValueError:
            return None

    def ask_all(self, prompts: Sequence[Prompt[T]]) -> Iterator[T | NoAnswerError]:
        """In order. Only usable answers are cached, so the others are asked again next time."""
        pool = ThreadPoolExecutor(CONCURRENT_CALLS)
        try:
            yield from pool.map(self._ask, prompts)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def _ask(self, prompt: Prompt[T]) -> T | NoAnswerError:
        try:
            reply = self._endpoint.without_key(_without_reasoning(self._reply(prompt)))
            stored, answer = reply.encode(), prompt.read(reply)
        except NoAnswerError as error:
            return error
        except ValueError:
            return NoAnswerError("the answer was malformed")
        self._cache.put([(self.key(prompt), stored)])
        return answer

    def _reply(self, prompt: Prompt) -> str:
        """Reasoning counts towards the limit, and only a reply shows that a model reasons."""
        if not self._reasons:
            with suppress(_CutShortError):
                return self._negotiated(prompt, prompt.max_tokens, TIMEOUT_SECONDS)
        reply = self._negotiated(prompt, prompt.max_tokens + REASONING_TOKENS, _REASONING_SECONDS)
        self._reasons = True
        return reply

    def _negotiated(self, prompt: Prompt, limit: int, seconds: float) -> str:
        """Asks again without each option that is refused: the one named, or else the first."""
        options = {
            name: value
            for name, value in _options(prompt, limit).items()
            if name in self._taken or self._refusals[name] < _REFUSALS_TO_LEARN
        }
        refused: list[str] = []
        guess: list[str] = []  # of those that were not named, only the last is known to be at fault
        while True:
            sent = dict(options)
            if "max_tokens" in sent:  # some servers ignore the newer name, so it comes second
                sent.pop("max_completion_tokens", None)
            try:
                request = partial(self._request, prompt, sent | {"timeout": seconds})
                reply = self._endpoint.call(request)
            except NoAnswerError as error:
                if not (error.is_refusal and sent):
                    raise
                said = _NO_SYSTEM_TURN.sub("system", error.said.lower())
                named = [name for name in sent if name in said][:1]
                refused, guess = refused + named, [] if named else list(sent)[:1]
                del options[(named or guess)[0]]
            else:
                self._taken.update(sent)
                self._refusals.update(refused + guess)
                return reply

    def _request(self, prompt: Prompt, options: dict[str, Any], client: Any) -> str:
        messages = [
            {"role": "system", "content": prompt.system},
            {"role": "user", "content": prompt.user},
        ]
        if not options.pop("system", False):
            messages = [{"role": "user", "content": f"{prompt.system}\n\n{prompt.user}"}]
        completion = client.chat.completions.create(model=self.model, messages=messages, **options)
        choice = completion.choices[0]
        if choice.finish_reason == "length":
            raise _CutShortError("the answer was cut short")
        return choice.message.content.strip()
