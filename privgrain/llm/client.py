"""One request to an OpenAI-compatible server. Its error texts may quote the key or a row: none is shown."""

import email.utils
import json
import re
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import openai
import tenacity

from privgrain.errors import InputError, WorkFailed
from privgrain.llm.prompts import Prompt
from privgrain.llm.settings import LlmSettings, variable

LONGEST_WAIT_SECONDS = 300

_BACKOFF = tenacity.wait_random_exponential(multiplier=2, max=60)

_NO_QUOTA = re.compile(r"insufficient_quota|billing_hard_limit|exceeded your current quota|credit balance")
_NO_MODEL = re.compile(r"model_not_found|invalid[_ ]model|unknown model|model.{0,100}(not found|not exist)")
_TOO_LONG = re.compile(r"context[_ ](length|size|window)|too many tokens|too long")
_NO_SCHEMA = re.compile(r"response_format|schema|grammar|structured")
_FILTERED = re.compile(r"content[_ ](filter|policy)")


class SchemaRefused(Exception):
    """The server has no structured output, or none for this schema."""


@dataclass(frozen=True)
class Reply:
    text: str | None
    """None when it was cut off, filtered or refused."""
    prompt_tokens: int
    reply_tokens: int


class ChatClient:
    def __init__(self, settings: LlmSettings) -> None:
        settings.check_destination()
        self._settings = settings
        self._length_parameter = "max_tokens"
        self._stopped = threading.Event()
        self._openai = openai.OpenAI(
            base_url=settings.url,
            api_key=settings.key.get_secret_value() or "none",
            timeout=settings.timeout_seconds,
            # The client's own retries would wait out an exhausted quota, which also comes as a 429.
            max_retries=0,
            # A redirect, or a proxy in front of loopback, would take rows to a host that nobody allowed.
            http_client=openai.DefaultHttpxClient(follow_redirects=False, trust_env=not settings.on_loopback),
        )

    def stop(self) -> None:
        """End all waiting and retrying."""
        self._stopped.set()

    def close(self) -> None:
        self._openai.close()

    def check_model(self) -> None:
        """llama.cpp answers to any model name, and its replies would then pass for another model's."""
        served = []
        # Other servers refuse an unknown model themselves, and the first request reports any other fault.
        with suppress(openai.APIError, ValueError, KeyError, TypeError, AttributeError):
            listed = json.loads(self._openai.models.with_raw_response.list().text)["data"]
            for model in (model for model in listed if model.get("owned_by") == "llamacpp"):
                served += [model["id"], *model.get("aliases", [])]
        if served and self._settings.model not in served:
            raise InputError(f'{self._unknown_model()} It serves "{served[0]}".')

    def complete(self, prompt: Prompt) -> Reply:
        retrying = tenacity.Retrying(
            sleep=self._pause,
            stop=tenacity.stop_after_attempt(self._settings.attempts),
            wait=_seconds_to_wait,
            retry=tenacity.retry_if_exception(_may_pass),
            reraise=True,
        )
        try:
            return _read_completion(retrying(self._send, prompt), prompt)
        except openai.APIConnectionError as error:
            raise self._unreachable(error) from None
        except openai.APIStatusError as error:
            if _refuses_batch(error):
                return Reply(None, 0, 0)
            if prompt.structured and _refuses_schema(error):
                raise SchemaRefused from None
            raise self._refusal(error) from None

    def _send(self, prompt: Prompt) -> str:
        length_parameter = self._length_parameter
        request: dict[str, Any] = {
            "model": self._settings.model,
            "messages": [
                {"role": "system", "content": prompt.system},
                {"role": "user", "content": prompt.user},
            ],
            "temperature": 0,
            length_parameter: prompt.reply_room,
        }
        if prompt.structured:
            schema = {"name": "answers", "strict": True, "schema": prompt.schema}
            request["response_format"] = {"type": "json_schema", "json_schema": schema}
        try:
            return self._openai.chat.completions.with_raw_response.create(**request).text
        except openai.BadRequestError as error:
            # OpenAI's newer models know the limit only by its new name, and Ollama only by the old.
            if length_parameter == "max_tokens" and "max_completion_tokens" in _said(error):
                self._length_parameter = "max_completion_tokens"
                return self._send(prompt)
            raise

    def _pause(self, seconds: float) -> None:
        if self._stopped.wait(seconds):
            raise WorkFailed("The run was stopped.")

    def _unreachable(self, error: openai.APIConnectionError) -> WorkFailed:
        host, attempts = self._settings.host, self._settings.attempts
        if isinstance(error, openai.APITimeoutError):
            return WorkFailed(
                f"{host} timed out in {attempts} attempts. Raise {variable('timeout_seconds')}, or lower "
                f"{variable('concurrency')} or {variable('batch_rows')}."
            )
        return WorkFailed(
            f"{host} could not be reached in {attempts} attempts. Check that the server runs, and "
            f"{variable('url')}."
        )

    def _refusal(self, error: openai.APIStatusError) -> Exception:
        status, said = error.status_code, _said(error)
        place = f"{self._settings.host} (HTTP {status})"
        if status == 402 or _NO_QUOTA.search(said):
            return InputError(f"{place} says that the account's quota is used up. Add credit, and run again.")
        if status != 401 and _NO_MODEL.search(said):
            return InputError(self._unknown_model())
        if status in (401, 403):
            return InputError(f"{place} refused the key. Check OPENAI_API_KEY, or the `key_variable` in use.")
        if status < 400:
            return InputError(f"{place} redirects, and rows follow no redirect. Give the final address.")
        if status in (404, 405):
            return InputError(f"{place} has no chat API there. {variable('url')} usually ends in /v1.")
        if status in (408, 429) or status >= 500:
            return WorkFailed(f"{place} stays busy or broken. Run again later; answers so far are kept.")
        if "temperature" in said:
            return InputError(f"{place} does not run this model at temperature 0. Choose another model.")
        return InputError(
            f"{place} rejected the request. See its log, or try {variable('reply_format')}=lines."
        )

    def _unknown_model(self) -> str:
        return f'{self._settings.host} has no model "{self._settings.model}". Check {variable("model")}.'


def _said(error: openai.APIStatusError) -> str:
    return str(error.body).lower()


def _refuses_batch(error: openai.APIStatusError) -> bool:
    """A 429 may speak of too many tokens too, but means too many in a minute."""
    blames_rows = _TOO_LONG.search(_said(error)) or _FILTERED.search(_said(error))
    return error.status_code == 413 or (error.status_code in (400, 422, 500) and bool(blames_rows))


def _refuses_schema(error: openai.APIStatusError) -> bool:
    return error.status_code in (400, 422, 500, 501) and bool(_NO_SCHEMA.search(_said(error)))


def _may_pass(error: BaseException) -> bool:
    if not isinstance(error, openai.APIStatusError):
        return isinstance(error, openai.APIConnectionError)
    lasting = _NO_QUOTA.search(_said(error)) or _refuses_batch(error) or _refuses_schema(error)
    if lasting or (_retry_after(error) or 0) > LONGEST_WAIT_SECONDS:
        return False
    return error.status_code in (408, 429) or error.status_code >= 500


def _seconds_to_wait(state: tenacity.RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    asked = _retry_after(error) if isinstance(error, openai.APIStatusError) else None
    return _BACKOFF(state) if asked is None else asked


def _retry_after(error: openai.APIStatusError) -> float | None:
    """The header gives either seconds or a date."""
    header = error.response.headers.get("retry-after", "").strip()
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", header):
        return float(header)
    date = email.utils.parsedate_tz(header)
    return max(0.0, email.utils.mktime_tz(date) - time.time()) if date else None


def _read_completion(body: str, prompt: Prompt) -> Reply:
    try:
        completion = json.loads(body)
        choice, usage = (completion["choices"] or [{}])[0], completion.get("usage") or {}
        text = (choice.get("message") or {}).get("content")
        whole = isinstance(text, str) and choice.get("finish_reason") not in ("length", "content_filter")
        # A server that reports no usage is held to the cap by our estimates.
        return Reply(
            text if whole else None,
            int(usage.get("prompt_tokens") or prompt.tokens),
            int(usage.get("completion_tokens") or prompt.reply_tokens),
        )
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError(f"The server's reply is not a chat completion. Check {variable('url')}.") from None
