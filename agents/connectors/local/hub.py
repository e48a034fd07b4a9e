"""Downloading from Hugging Face, without a token.

`hf_hub_download` can be neither stopped nor resumed, so the library only finds the file and names the errors.
"""

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from pathlib import Path

import httpx2
from huggingface_hub import constants, errors, get_hf_file_metadata, get_session, hf_hub_url, hf_raise_for_status

from agents.errors import BackendError, Cause

CHUNK_BYTES = 256 * 1024
SHA256 = re.compile("[0-9a-f]{64}")


def download(model: str, target: Path, subfolder: str = "") -> Iterator[tuple[int, int]]:
    """Fetch the model's file of the target's name, carrying on from an earlier try. Yields bytes done and in all."""
    with _explained(model, target.name):
        url = hf_hub_url(model, target.name, subfolder=subfolder)
        file = get_hf_file_metadata(url, token=False, timeout=constants.HF_HUB_DOWNLOAD_TIMEOUT)
        version = file.etag or ""
        # The version is in the name, so that halves of different files are never joined.
        partial = target.with_name(f"{target.name}.{hashlib.sha256(version.encode()).hexdigest()[:16]}")
        partial.touch()
        if partial.stat().st_size != file.size:
            for done in _append(url, partial):
                yield done, max(done, file.size or 0)

    with partial.open("rb") as content:
        damaged = SHA256.fullmatch(version) and hashlib.file_digest(content, "sha256").hexdigest() != version
    if damaged:
        partial.unlink()
        raise BackendError(Cause.DROPPED, f"{target.name} of {model} arrived damaged.")
    partial.replace(target)


def _append(url: str, partial: Path) -> Iterator[int]:
    have = partial.stat().st_size
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={have}-"} if have else {})
    timeout = constants.HF_HUB_DOWNLOAD_TIMEOUT
    with get_session().stream("GET", url, headers=headers, timeout=timeout, follow_redirects=True) as response:
        hf_raise_for_status(response)
        with partial.open("ab" if response.status_code == HTTPStatus.PARTIAL_CONTENT else "wb") as file:
            for chunk in response.iter_bytes(CHUNK_BYTES):
                file.write(chunk)
                yield file.tell()


@contextmanager
def _explained(model: str, name: str) -> Iterator[None]:
    try:
        yield
    except errors.HFValidationError as error:
        raise BackendError(Cause.NOT_FOUND, f"{model!r} is neither a folder nor a Hugging Face id.") from error
    except errors.HfHubHTTPError as error:
        status = error.response.status_code
        if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND):
            raise BackendError(Cause.NOT_FOUND, f"Hugging Face has no public model {model} with a {name}.") from error
        raise BackendError(Cause.UNAVAILABLE, f"Hugging Face answered {status} for {name} of {model}.") from error
    except (httpx2.RequestError, errors.OfflineModeIsEnabled) as error:
        advice = "Its first use needs the internet, unless the model is given as a folder."
        raise BackendError(Cause.UNREACHABLE, f"{model} could not be downloaded. {advice} ({error})") from error
