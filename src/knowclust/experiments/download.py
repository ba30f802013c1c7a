"""Fetching one raw file, so that whatever lies at its destination has passed its checks."""

import os
import sys
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pooch
import requests
from filelock import FileLock
from tqdm import tqdm

from knowclust.experiments.datasets.sources import find_fault

TIMEOUT_SECONDS = 30.0  # of silence, not of the whole transfer
_CHUNK_BYTES = 1 << 16
_PASSING_CLIENT_ERRORS = (408, 429)


class DataUnavailableError(RuntimeError):
    """A raw file could not be had. The message says how to supply it, and how to go on without it."""


class _FailedAttempt(Exception):
    def __init__(self, reason: str, *, may_pass: bool = True) -> None:
        super().__init__(reason)
        self.may_pass = may_pass


def download(
    name: str,
    file_spec: Mapping[str, Any],
    destination: str | Path,
    *,
    dataset: str,
    attempts: int = 3,
    pause: float = 1.0,
) -> None:
    """Fetch the file `name` of `dataset` to `destination`, unless a sound copy is there already.

    Each of `attempts` rounds tries the URLs of `file_spec` in order, except those that refused for good (as by a
    404). The wait between rounds starts at `pause` seconds and doubles.
    """
    if attempts < 1 or pause < 0:
        raise ValueError(f"attempts={attempts} must be at least 1, and pause={pause} at least 0")
    urls = file_spec.get("urls") or []
    if isinstance(urls, str):
        raise TypeError(f"urls={urls!r} of {name} must be a list; put it in square brackets")
    destination = Path(destination)
    destination.parent.mkdir(parents=True, exist_ok=True)
    # Unlike knowclust.atomic's, this name is fixed: the next run overwrites what a killed one left. Hence the lock.
    scratch = destination.with_name(f".{destination.name}.part")
    with FileLock(scratch.with_suffix(".lock")):
        if destination.exists() and not find_fault(destination, name, file_spec):
            return
        destination.unlink(missing_ok=True)
        failures: dict[str, list[_FailedAttempt]] = {url: [] for url in urls}
        try:
            for attempt in range(attempts):
                hopeful = [url for url, failed in failures.items() if not failed or failed[-1].may_pass]
                if attempt and hopeful:
                    time.sleep(pause * 2 ** (attempt - 1))
                for url in hopeful:
                    try:
                        _fetch(url, name, file_spec, scratch)
                    except _FailedAttempt as failure:
                        failures[url].append(failure)
                        print(f"{url}: {failure} (attempt {attempt + 1} of {attempts})", file=sys.stderr)
                    else:
                        scratch.replace(destination)
                        return
        finally:
            scratch.unlink(missing_ok=True)
    raise DataUnavailableError(_advice(name, file_spec, dataset, failures))


def _fetch(url: str, name: str, file_spec: Mapping[str, Any], scratch: Path) -> None:
    # Not pooch.retrieve: it cannot check decompressed content, and each kill would leave another temporary file.
    progress = tqdm(desc=name, total=1, unit="B", unit_scale=True, mininterval=1)  # pooch sets the real total
    downloader = pooch.HTTPDownloader(
        progressbar=progress,
        chunk_size=_CHUNK_BYTES,
        timeout=TIMEOUT_SECONDS,
        headers={"Accept-Encoding": "identity"},
        hooks={"response": [_keep_compressed] if name.endswith(".gz") else []},
    )
    try:
        with progress, scratch.open("wb") as file:
            downloader(url, file, None)
            os.fsync(file.fileno())
    except requests.RequestException as error:
        raise _failure(error) from error
    if fault := find_fault(scratch, name, file_spec):
        raise _FailedAttempt(f"wrong file: {fault}")


def _keep_compressed(reply: requests.Response, **_: object) -> None:
    """Some servers call a .gz file "gzip-encoded"; it must stay compressed all the same."""
    reply.raw.headers.discard("Content-Encoding")


def _failure(error: requests.RequestException) -> _FailedAttempt:
    cause = _root_cause(error)
    if isinstance(error, requests.HTTPError) and error.response is not None:
        status = error.response.status_code
        may_pass = status >= 500 or status in _PASSING_CLIENT_ERRORS
        return _FailedAttempt(f"HTTP {status} {error.response.reason}", may_pass=may_pass)
    if isinstance(error, requests.Timeout) or isinstance(cause, TimeoutError):
        return _FailedAttempt(f"no answer for {TIMEOUT_SECONDS:g} seconds")
    if isinstance(error, requests.ConnectionError):
        return _FailedAttempt(f"no connection ({cause})")
    if isinstance(error, requests.exceptions.ChunkedEncodingError | requests.exceptions.ContentDecodingError):
        return _FailedAttempt(f"the transfer was cut off ({cause})")
    return _FailedAttempt(str(error), may_pass=False)


def _root_cause(error: BaseException) -> BaseException:
    while cause := error.__cause__ or error.__context__:
        error = cause
    return error


def _advice(name: str, file_spec: Mapping[str, Any], dataset: str, failures: Mapping[str, list[_FailedAttempt]]) -> str:
    lines = [f"Could not get {name} for the data set {dataset}. " + ("Tried:" if failures else "It has no URL.")]
    for url, failed in failures.items():
        times = "once" if len(failed) == 1 else f"{len(failed)} times"
        lines.append(f"  {url} ({times}): {'; '.join(dict.fromkeys(map(str, failed)))}")
    lines.append(f"To supply it, set KNOWCLUST_DATA to a folder and put the file at $KNOWCLUST_DATA/{name}")
    if others := file_spec.get("instead"):
        lines.append(f"  or put there any of {', '.join(others)}")
    lines.append(f"To go on without it: `make run WITHOUT={dataset}` or `snakemake --config without=[{dataset}]`")
    return "\n".join(lines)
