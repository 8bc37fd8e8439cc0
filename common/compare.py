"""Score several entries on the same games, under one set of rules, in one table.

python -m common.compare GAME random best_model.h5 mine.py:policy --episodes 200
python -m common.compare GAME class/*.h5 class/*.py:policy --out leaderboard.md

An entry is an agent's name, a model file, or FILE.py:FUNCTION. A .py file is run as code, with
all your rights: read it first. The game's settings are flags too, as in its evaluate.py.
"""

import sys
from pathlib import Path

if __name__ == "__main__":  # run the code beside this file, whatever else is installed
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
    import common.backend.start  # noqa: F401

import contextlib
import dataclasses
import json
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import tyro

from common import UserError, flags
from common.backend import tables
from common.backend.console import warn
from common.backend.files import atomic
from common.backend.games import part_of, read_game
from common.backend.script import script
from common.evaluation import interval
from common.evaluation.contest import expand_entries, play_all


@dataclass(frozen=True)
class Options:
    entries: tyro.conf.Positional[tuple[str, ...]] = ()
    """After the game: agents' names, model files, FILE.py:FUNCTION, or patterns of files."""
    episodes: Annotated[int | None, flags.whole(1, 1_000_000)] = None
    """How many games each entry plays. Default: as in evaluate.py."""
    seed: flags.Seed = 0
    """Game i depends only on the seed and i."""
    max_steps: Annotated[int | None, flags.whole(0, 10**14)] = None
    """The cap on each game. 0 is none. Default: as in evaluate.py."""
    time_limit: Annotated[int, flags.whole(1, 10**6)] = 600
    """The seconds that a function has for all its games."""
    out: flags.File = None
    """Also write the table to FILE.md or FILE.csv."""
    json: bool = False
    """Print a list of evaluate.py's objects, best first, and nothing else."""


def rank(results: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Best first and broken last, each with its difference from the best on the same games."""
    played = sorted((r for r in results if "error" not in r), key=lambda r: -r["summary"]["mean"])
    scores = [np.array([game["score"] for game in result["episodes"]]) for result in played]
    for result, own in zip(played, scores, strict=True):
        gaps = own - scores[0]
        result["difference"] = {"mean": float(gaps.mean()), "ci95": interval(gaps)}
        result["rank"] = 1 + sum(int(other.sum() > own.sum()) for other in scores)
    return played + [result for result in results if "error" in result]


def exact_row(result: dict[str, Any]) -> dict[str, Any]:
    """A row of the CSV file. What an entry lacks is None."""
    summary, difference = result.get("summary", {}), result.get("difference", {})
    low, high = summary.get("ci95") or (None, None)
    gap_low, gap_high = difference.get("ci95") or (None, None)
    return {
        "rank": result.get("rank"),
        "entry": result["entry"],
        "mean": summary.get("mean"),
        "low": low and max(low, 0),  # no score is under 0
        "high": high,
        "difference": difference.get("mean"),
        "difference_low": gap_low,
        "difference_high": gap_high,
        "capped": summary.get("capped"),
        "error": result.get("error"),
    }


def readable_row(row: dict[str, Any]) -> dict[str, str]:
    def shown(*names: str) -> str:
        return " to ".join(tables.figure(row[name]) for name in names if row[name] is not None)

    return {
        "rank": str(row["rank"] or ""),
        "entry": row["entry"],
        "mean": shown("mean"),
        "95% interval": shown("low", "high"),
        "from the best": shown("difference"),
        "its 95% interval": shown("difference_low", "difference_high"),
        "note": row["error"] or (f"{row['capped']:,} capped" if row["capped"] else ""),
    }


def heading(game: str, results: list[dict[str, Any]]) -> str:
    """The rules under which all have played."""
    best = results[0]
    if "error" in best:
        return f"{game}: no games\n\n"
    settings = {k: v for result in results for k, v in result.get("settings", {}).items() if v}
    rules = [f"{k.replace('_', '-')} {v}".removesuffix(" True") for k, v in settings.items()]
    cap = f"at most {best['max_steps']:,} steps" if best["max_steps"] else "no cap"
    games = f"{len(best['episodes']):,} games of seed {best['seed']}"
    return f"{game}: {', '.join([*rules, games, cap])}\n\n"


def read_flags(words: list[str]) -> tuple[str, Any]:
    """The game comes first, since it decides which flags there are."""
    if words[:1] in (["-h"], ["--help"]):
        flags.parse(Options(), __doc__, words)
    game = read_game(words[0] if words else "")
    bases = part_of(game, "agents").ROSTER.settings, Options
    kind = dataclasses.make_dataclass("Options", [], bases=bases, frozen=True)
    typed, rest = flags.split(kind(), __doc__, words[1:])
    if any(word.startswith("-") for word in rest):
        flags.parse(kind(), __doc__, words[1:])  # refuses the unknown flag
    entries = (*typed.get("entries", ()), *rest)  # they may also stand between the flags
    options = flags.override(kind(), **typed | {"entries": entries})
    if not options.entries:
        raise UserError("name some entries after the game: agents, model files or functions.")
    if options.out and options.out.suffix.lower() not in (".md", ".csv"):
        raise UserError(f"--out should end in .md or .csv, and {options.out} does not.")
    if options.out and not options.out.parent.is_dir():
        raise UserError(f"there is no folder {options.out.parent} for --out. Make it first.")
    return game, options


@script
def main() -> None:
    game, options = read_flags(sys.argv[1:])
    with contextlib.redirect_stdout(sys.stderr):
        results = rank(play_all(game, expand_entries(options.entries), options))
    rows = [exact_row(result) for result in results]
    readable, rules = [readable_row(row) for row in rows], heading(game, results)
    print(json.dumps(results) if options.json else rules + tables.markdown(readable, escape=False))
    if options.out:
        if options.out.suffix.lower() == ".csv":
            tables.write_csv(options.out, rows)
        else:
            with atomic(options.out) as path:
                path.write_text(rules + tables.markdown(readable), encoding="utf-8")
        warn(f"Wrote {options.out}")
    if "error" in results[0]:
        raise UserError("no entry could play. Each row says why.")


if __name__ == "__main__":
    main()
