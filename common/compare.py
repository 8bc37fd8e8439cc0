"""Score several entries on the same games, under one set of rules, in one table.

python -m common.compare GAME random best_model.h5 mine.py:policy --episodes 200
python -m common.compare GAME class/*/ class/*.py:policy --out leaderboard.md

An entry is an agent's name, a model file, a run's folder, or FILE.py:FUNCTION. The last two are run
as code, with all your rights, and can forge their own scores: read them first.
"""

import sys
from pathlib import Path

if __name__ == "__main__":  # run the code beside this file, whatever else is installed
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
    import common.script

    common.script.start()

import dataclasses
import importlib
import json
import multiprocessing
import os
import signal
import threading
from typing import Annotated, Any

import numpy as np

from common import UserError, files, flags, tables
from common.agents import FUNCTION, find_game
from common.console import warn
from common.evaluation import interval
from common.report import rules_in_words
from common.script import script

Result = dict[str, Any]  # the object of `evaluate.py --json`, or only an `error`


@dataclasses.dataclass(frozen=True)
class Options:
    episodes: flags.OptionalEpisodes = None
    """How many games each entry plays. Default: as in evaluate.py."""
    seed: flags.Seed = 0
    """Game i depends only on the seed and i."""
    max_steps: flags.OptionalLimit = None
    """The cap on each game. 0 is none. Default: as in evaluate.py."""
    time_limit: Annotated[int, flags.whole(1, 10**6)] = 600
    """The seconds that a function or a run's folder has for all its games."""
    out: flags.File = None
    """Also write the table to FILE.md or FILE.csv."""
    json: bool = False
    """Print a list of evaluate.py's objects, best first, and nothing else."""


def play_all(game: str, entries: list[str], options: Any) -> list[Result]:
    """A setting is as given, or else as all the entries that can play have it, or else as usual."""
    catalog = find_game(game)
    given = {n: v for n in catalog.setting_names if (v := getattr(options, n)) is not None}
    games = {name: getattr(options, name) for name in ("episodes", "seed", "max_steps")}
    usual = catalog.function_rules(options)

    def played(entry: str, rules: dict[str, Any], games: dict[str, Any]) -> Result:
        if FUNCTION.search(entry) or Path(entry).is_dir():
            return _score_apart(options.time_limit, game, entry, rules, games)
        return _score(game, entry, rules, games)

    # One step shows what settings an entry has. One that fails, then or later, has no say.
    results = {entry: played(entry, given, {"episodes": 1, "max_steps": 1}) for entry in entries}
    own, rules = {entry: result.get("rules", {}) for entry, result in results.items()}, None
    while playing := [entry for entry in entries if "error" not in results[entry]]:
        before, rules = rules, {}
        for name in catalog.setting_names:
            values = {own[entry][name] for entry in playing if name in own[entry]}
            if name in given and not values and before is None:
                raise UserError(f"{flags.spelled(name)} applies to none of these entries. Drop it.")
            shared = values.pop() if len(values) == 1 else getattr(usual, name, None)
            rules[name] = given.get(name, shared)
        if rules == before:
            break
        for number, entry in enumerate(playing, 1):
            warn(f"{number} of {len(playing)}: {entry}")
            results[entry] = played(entry, rules, games)
    return [{"entry": entry} | results[entry] for entry in entries]


def _score(game: str, entry: str, rules: dict[str, Any], games: dict[str, Any]) -> Result:
    """Play under those of the rules that the entry has. Its result also has them, as `rules`."""
    catalog = find_game(game)
    try:
        run = entry if Path(entry).is_dir() and entry not in catalog.files else None
        agent = catalog.find(None if run else entry, catalog.options(run=run, **rules))
        has = [name for name in catalog.setting_names if hasattr(agent.config, name)]
        evaluate = importlib.import_module(f"{game}.evaluate").evaluate
        result = evaluate(agent, **{name: rules.get(name) for name in has}, **games)
        return result.to_json() | {"rules": {n: getattr(result.agent.config, n) for n in has}}
    except Exception as error:
        text = str(error) if isinstance(error, UserError) else f"{type(error).__name__}: {error}"
        return {"error": " ".join(text.split())[:500]}


def _score_apart(seconds: int, *arguments: Any) -> Result:
    """`_score` in a process of its own, since a user's code may hang, crash or change ours."""
    context = multiprocessing.get_context("spawn")
    answers, sender = context.Pipe(duplex=False)
    process = context.Process(target=_send_score, args=(sender, arguments))
    process.start()
    sender.close()
    try:
        if any(answers.poll(1) for _ in range(seconds)):  # short waits let Windows deliver Ctrl-C
            return answers.recv()
        return {"error": f"it did not finish in {seconds:,} s. Raise --time-limit."}
    except EOFError, OSError:
        process.join(1)
        return {"error": f"it ended Python, with status {process.exitcode}."}
    finally:
        process.kill()
        process.join()


def _send_score(sender: Any, arguments: tuple) -> None:
    from tqdm import tqdm

    def end_with_parent(parent: Any) -> None:
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, args=[multiprocessing.parent_process()]).start()
    tqdm.set_lock(threading.RLock())  # its own would be a semaphore, which a kill leaks
    with open(os.devnull, "w", encoding="utf-8") as sys.stdout:
        sys.stderr = sys.stdout
        for stream in (1, 2):
            os.dup2(sys.stdout.fileno(), stream)
        sender.send(_score(*arguments))


def rank(results: list[Result]) -> list[Result]:
    """Best first and broken last, each with its difference from the best on the same games."""
    played = sorted((r for r in results if "error" not in r), key=lambda r: -r["summary"]["mean"])
    scores = [np.array([game["score"] for game in result["episodes"]]) for result in played]
    for result, own in zip(played, scores, strict=True):
        gaps = own - scores[0]
        result["difference"] = {"mean": float(gaps.mean()), "ci95": interval(gaps)}
        result["rank"] = 1 + sum(int(other.sum() > own.sum()) for other in scores)
        del result["rules"]
    return played + [result for result in results if "error" in result]


def as_rows(result: Result) -> tuple[tables.Row, tables.Row]:
    """A row for a CSV file, and one for people. What an entry lacks is None."""
    summary, difference = result.get("summary", {}), result.get("difference", {})
    low, high = summary.get("ci95") or (None, None)
    gap_low, gap_high = difference.get("ci95") or (None, None)
    low, capped = low and max(low, 0.0), summary.get("capped")  # no score is under 0
    both = {"rank": result.get("rank"), "entry": result["entry"], "mean": summary.get("mean")}
    exact = {"low": low, "high": high, "difference": difference.get("mean")}
    exact |= {"difference_low": gap_low, "difference_high": gap_high, "capped": capped}
    exact |= {"error": result.get("error"), "warning": result.get("warning")}
    notes = [exact["error"], exact["warning"], capped and f"{capped:,} capped"]
    readable = {"95% interval": (low, high), "from the best": exact["difference"]}
    readable |= {"its 95% interval": (gap_low, gap_high), "note": " ".join(filter(None, notes))}
    return both | exact, both | readable


def read_flags(words: list[str]) -> tuple[str, list[str], Any]:
    """The game comes first, since it decides which flags there are."""
    if words[:1] in (["-h"], ["--help"]):
        flags.parse(Options(), __doc__)
    catalog = find_game(words[0] if words else "")
    kind = dataclasses.make_dataclass("All", [], bases=(catalog.settings, Options), frozen=True)
    typed, patterns = flags.split(kind(), __doc__, words[1:])
    options, entries = flags.override(kind(), **typed), []
    for pattern in patterns:
        function = match[1] or "" if (match := FUNCTION.search(pattern)) else ""
        entries += [path + function for path in files.expand(pattern.removesuffix(function))]
    if not entries:
        raise UserError("name some entries after the game: agents, model files or functions.")
    if options.out and options.out.suffix.lower() not in (".md", ".csv"):
        raise UserError(f"--out should end in .md or .csv, and {options.out} does not.")
    if options.out and not options.out.parent.is_dir():
        raise UserError(f"there is no folder {options.out.parent} for --out. Make it first.")
    return catalog.game, list(dict.fromkeys(entries)), options


@script
def main() -> None:
    game, entries, options = read_flags(sys.argv[1:])
    results = rank(play_all(game, entries, options))
    exact, readable = zip(*map(as_rows, results), strict=True)
    best, heading = results[0], f"{game}: no games\n\n"
    if "error" not in best:
        settings = {k: v for result in results for k, v in result.get("settings", {}).items()}
        games = f"{len(best['episodes']):,} games of seed {best['seed']}"
        heading = f"{game}: {rules_in_words(settings, games, best['max_steps'])}\n\n"

    print(json.dumps(results) if options.json else heading + tables.markdown(readable, False))
    if options.out and options.out.suffix.lower() == ".csv":
        tables.write_csv(options.out, exact)
    elif options.out:
        files.write(options.out, (heading + tables.markdown(readable)).encode(errors="replace"))
    if "error" in best:
        raise UserError("no entry could play. Each row says why.")


if __name__ == "__main__":
    main()
