"""Playing many entries under one set of rules, so that a broken one harms no other."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Iterable
from typing import Any

from common import UserError, flags
from common.backend.console import warn
from common.backend.games import part_of
from common.backend.patterns import expand
from common.evaluation.function import names_a_function


def expand_entries(words: Iterable[str]) -> list[str]:
    """Each entry once, with patterns such as class/*.h5 and class/*.py:policy expanded."""
    entries = []
    for word in words:
        files, colon, function = word.rpartition(":")
        if not (names_a_function(word) and function.isidentifier()):
            files, colon, function = word, "", ""
        entries += [file + colon + function for file in expand([files])]
    return list(dict.fromkeys(entries))


def play_all(game: str, entries: list[str], options: Any) -> list[dict[str, Any]]:
    """For each entry, the object of `evaluate.py --json`, or an `error`."""
    roster = part_of(game, "agents").ROSTER
    given = {n: v for n in roster.setting_names if (v := getattr(options, n)) is not None}
    usual = roster.function.preset(given)  # what a function plays under
    configs, results = {}, {}
    for entry in entries:
        try:
            configs[entry] = usual if names_a_function(entry) else roster.load(entry).config
        except Exception as error:
            results[entry] = _failure(error)
    rules = _one_set_of_rules(roster.setting_names, list(configs.values()), usual, given)

    for number, (entry, config) in enumerate(configs.items(), 1):
        warn(f"{number} of {len(configs)}: {entry}")
        settings = {name: value for name, value in rules.items() if hasattr(config, name)}
        games = {name: getattr(options, name) for name in ("episodes", "seed", "max_steps")}
        if misfit := _misfit(config, settings):
            results[entry] = {"error": misfit}
        elif config is usual:
            results[entry] = _apart(options.time_limit, game, entry, settings | games)
        else:
            results[entry] = _score(game, entry, settings | games)
    return [{"entry": entry} | results[entry] for entry in entries]


def _one_set_of_rules(
    names: list[str], configs: list[Any], usual: Any, given: dict[str, Any]
) -> dict[str, Any]:
    """A setting is as given, or else as all the entries have it, or else as usual in the game."""
    rules = {}
    for name in names:
        values = {getattr(config, name) for config in configs if hasattr(config, name)}
        if name in given and configs and not values:
            raise UserError(f"{flags.spelled(name)} applies to none of these entries. Drop it.")
        rules[name] = values.pop() if len(values) == 1 else getattr(usual, name, False)
    return rules | given


def _misfit(config: Any, settings: dict[str, Any]) -> str | None:
    for name, value in settings.items():
        if name not in config.PLAYS_WITH and getattr(config, name) != value:
            return (
                f"it plays only {'without' if value else 'with'} {flags.spelled(name)}. "
                "Put it in another table."
            )
    return None


def _score(game: str, entry: str, keywords: dict[str, Any]) -> dict[str, Any]:
    try:
        return part_of(game, "evaluate").evaluate(entry, **keywords).to_json()
    except Exception as error:
        return _failure(error)


def _failure(error: Exception) -> dict[str, Any]:
    text = str(error) if isinstance(error, UserError) else f"{type(error).__name__}: {error}"
    return {"error": " ".join(text.split())[:500]}


def _apart(seconds: int, *arguments: Any) -> dict[str, Any]:
    """`_score` in a process of its own, since a user's code may hang, crash or change ours."""
    context = multiprocessing.get_context("spawn")
    answers, sender = context.Pipe(duplex=False)
    process = context.Process(target=_answer, args=(sender, arguments))
    process.start()
    sender.close()
    deadline = time.monotonic() + seconds
    try:
        while not answers.poll(0.1):  # in short waits, or Windows would not deliver Ctrl-C
            if time.monotonic() > deadline:
                return {"error": f"it did not finish in {seconds:,} s. Raise --time-limit."}
        return answers.recv()
    except (EOFError, OSError):
        process.join(1)
        return {"error": f"it ended Python, with status {process.exitcode}."}
    finally:
        process.kill()
        process.join()


def _answer(sender: Any, arguments: tuple) -> None:
    from tqdm import tqdm

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends this process
    tqdm.set_lock(threading.RLock())  # its own would be a semaphore, which a kill leaks
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with open(os.devnull, "w", encoding="utf-8") as nowhere:
        for stream in (1, 2):
            os.dup2(nowhere.fileno(), stream)
        sys.stdout = sys.stderr = nowhere
        sender.send(_score(*arguments))


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
