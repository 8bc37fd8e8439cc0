"""Running a sweep's missing trials, here or on a cluster, and stopping them all."""

import contextlib
import json
import threading
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from typing import Any

from common import UserError
from common.backend.console import say, warn
from common.backend.files import atomic, writing
from common.run.settings import to_json
from common.run.signals import Stopped, StopRequest
from common.sweep import trial as trial_module
from common.sweep.plan import Options, Trial
from common.sweep.trial import RESULT, run_trial


def run_missing(options: Options, trials: list[Trial]) -> int:
    """Run the trials that have no result, saving each as it ends. Returns how many failed."""
    missing = [trial for trial in trials if not trial.done]
    say(f"{len(trials)} trials, {len(missing)} to run")
    if not missing:
        return 0
    workers = _cluster(options.scheduler) if options.scheduler else _here(options.workers)
    stopped = StopRequest()
    with stopped.listening(), workers as (executor, stop):
        for folder in {trial.folder.parent for trial in missing}:
            with writing(folder):
                folder.mkdir(parents=True, exist_ok=True)
        pending = {executor.submit(run_trial, trial.job, stop): trial for trial in missing}
        while pending and not stopped():  # with a timeout, or Windows would not deliver Ctrl-C
            for future in wait(pending, 0.1, FIRST_COMPLETED).done:
                _keep(pending.pop(future), future)
    left = sum(not trial.done for trial in missing)
    if stopped():
        warn(f"Stopped, with {left} trials left. The same command runs them.")
        raise Stopped(stopped.number)
    return left


def _keep(trial: Trial, future: Future) -> None:
    try:
        files = future.result()
    except Exception as error:  # the trial's own, or the cluster's
        say(f"failed: {trial.setting}, seed {trial.config.seed}: {error}")
        return
    result = json.loads(files.pop(RESULT)) | {"model": str(trial.folder / "best_model.h5")}
    files["config.json"] = json.dumps(to_json(trial.config), indent=2).encode()
    files[RESULT] = json.dumps(result).encode()
    with writing(trial.folder):
        trial.folder.mkdir(exist_ok=True)
    for name, content in files.items():  # the result comes last, and marks the trial as done
        with atomic(trial.folder / name) as path:
            path.write_bytes(content)
    say(f"done: {trial.setting}, {trial.folder}")


@contextlib.contextmanager
def _here(workers: int) -> Iterator[tuple[Executor, Any]]:
    """An executor whose threads each wait on a process, and the event that stops its trials."""
    executor, stop = ThreadPoolExecutor(workers), threading.Event()
    try:
        yield executor, stop
    finally:
        stop.set()
        executor.shutdown(cancel_futures=True)


@contextlib.contextmanager
def _cluster(address: str) -> Iterator[tuple[Executor, Any]]:
    """The same, on a Dask cluster."""
    try:
        import cloudpickle
        from distributed import Client, Event

        client = Client(address, timeout=10)
    except ImportError:
        raise UserError("--scheduler needs Dask: pip install distributed") from None
    except (OSError, ValueError) as error:
        raise UserError(f"no Dask scheduler answers at {address}.") from error
    cloudpickle.register_pickle_by_value(trial_module)
    with client:
        stop = Event()
        try:
            yield client.get_executor(pure=False), stop
        finally:
            with contextlib.suppress(Exception):  # the scheduler may be gone
                stop.set()
