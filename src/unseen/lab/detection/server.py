"""A model behind an OpenAI-compatible server, as a scorer of texts.

vLLM and llama-cpp-python echo a prompt with its log-probabilities. llama.cpp's own server gives
them only for tokens that it writes, so it is made to write the text, one token a request.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import takewhile
from typing import Any

import numpy as np

from unseen.common.messages import UnseenError, some_of
from unseen.inference.endpoint import Endpoint, NoAnswerError
from unseen.lab.detection.figures import known
from unseen.lab.detection.scoring import NO_SCORES, Chat, Scores

_TRIAL = "The days of the week are Monday, Tuesday, Wednesday,"
# Added to a token's logit, this makes it certain. The log-probability given is from before that.
_FORCE = 1000
_ONE_TOKEN = {"n_predict": 1, "n_probs": 1, "temperature": 0, "cache_prompt": True}
_AGREEMENT = 0.25  # nats; a GPU's batches differ by less


class ServedModel:
    def __init__(self, address: str, chat: Chat | None, batch_size: int) -> None:
        url, _, wanted = address.partition("#")
        self._endpoint, self._batch_size = Endpoint(url), batch_size
        self.start, self.chat = "", chat
        self._model = wanted or self._only_model()
        self.name = self.fingerprint = f"{self._endpoint.url}#{self._model}"
        self._last: tuple[list[int], list[float]] = [], []  # tokens that were forced, with scores
        self._ask = self._way_to_ask()

    def score(self, texts: Sequence[str]) -> Iterator[dict[int, Scores]]:
        size = self._batch_size if self._ask == self._echoed else 1
        with ThreadPoolExecutor(size) as pool:
            for first in range(0, len(texts), size):
                yield dict(enumerate(pool.map(self._scores, texts[first : first + size]), first))

    def _scores(self, text: str) -> Scores:
        try:
            values = self._if_it_fits(text)
        except NoAnswerError as error:
            fix = "the same command again, which goes on from here"
            raise UnseenError(f"{self.name}: {error}", fix=fix) from None
        return np.stack([values, np.full_like(values, np.nan)])

    def _if_it_fits(self, text: str) -> np.ndarray:
        try:
            return self._ask(text)
        except NoAnswerError as error:
            if not error.is_refusal:
                raise
        self._ask(_TRIAL)  # if a short text is refused too, length is not the cause
        return NO_SCORES[0]

    def _only_model(self) -> str:
        try:
            names = self._endpoint.call(
                lambda client: [str(each.id) for each in client.models.list().data]
            )
        except NoAnswerError as error:
            fix = "the address of a running server, such as http://localhost:8000/v1"
            raise UnseenError(f"{self._endpoint.url}: {error}", fix=fix) from None
        if len(names) != 1:
            cause = f"{self._endpoint.url} serves {len(names)} models: {some_of(names)}"
            raise UnseenError(cause, fix=f"{self._endpoint.url}#NAME")
        return names[0]

    def _way_to_ask(self) -> Callable[[str], np.ndarray]:
        causes = []
        for ask in (self._checked_echo, self._forced):
            try:
                whole, start = (known(ask(text)) for text in (_TRIAL, _TRIAL[:20]))
                if len(whole) > len(start) and whole.min() < whole.max() < 1e-3:
                    return self._forced if ask == self._forced else self._echoed
            except NoAnswerError as error:
                causes.append(str(error))
        raise UnseenError(
            f"{self.name} gives no usable log-probabilities of a prompt",
            *causes[:1],
            fix="a server of vLLM or llama.cpp, or the model's name or folder",
        )

    def _checked_echo(self, text: str) -> np.ndarray:
        """llama-cpp-python's echo is one token out for a model with no start token."""
        (echoed, _), (written, _) = (self._complete(text, echo) for echo in (True, False))
        if not np.allclose(echoed[-1:], written[-1:], atol=_AGREEMENT):
            raise NoAnswerError("one token gets different ones with `echo` and without")
        return echoed

    def _echoed(self, text: str) -> np.ndarray:
        values, written = self._complete(text, echo=True)
        return values[: len(values) - written]

    def _complete(self, text: str, echo: bool) -> tuple[np.ndarray, int]:
        """Log-probabilities, and how many tokens were written."""

        def request(client: Any) -> tuple[np.ndarray, int]:
            # To some servers, 0 new tokens means no limit.
            body = {"prompt": text, "echo": echo, "logprobs": 1, "max_tokens": 1, "temperature": 0}
            answer = client.post("/completions", cast_to=object, body=body | {"model": self._model})
            values = list(answer["choices"][0]["logprobs"]["token_logprobs"])
            return np.array(values, np.float32), int(answer["usage"]["completion_tokens"])

        return self._endpoint.call(request)

    def _forced(self, text: str) -> np.ndarray:
        def request(client: Any) -> np.ndarray:
            root = str(client.base_url).rstrip("/").removesuffix("/v1")

            def post(route: str, **body: Any) -> Any:
                body["model"] = self._model
                return client.post(f"{root}/{route}", cast_to=object, body=body)

            pieces = post("tokenize", content=text, add_special=True, with_pieces=True)["tokens"]
            tokens = [each["id"] for each in pieces]
            # Texts come sorted, so many start as the one before did.
            earlier = zip(tokens, *self._last, strict=False)
            values = [each[2] for each in takewhile(lambda t: t[0] == t[1], earlier)] or [np.nan]
            for n in range(len(values), len(tokens)):
                if not isinstance(pieces[n]["piece"], str):  # it will not write half a character
                    values.append(np.nan)
                    continue
                bias = [[tokens[n], _FORCE]]
                answer = post("completion", prompt=tokens[:n], logit_bias=bias, **_ONE_TOKEN)
                if answer.get("truncated"):
                    return np.zeros(0, np.float32)
                written = (answer.get("completion_probabilities") or [{}])[0]
                values.append(written["logprob"] if written.get("id") == tokens[n] else np.nan)
            self._last = tokens, values
            return np.array(values, np.float32)

        return self._endpoint.call(request)
