"""A run's progress bar."""

from common.backend.console import progress_bar


class Bar:
    """Counts steps. Its length and the time left go by the run's progress, which games may set."""

    def __init__(self, steps: int, total: int) -> None:
        self._numbers: dict[str, str] = {}
        self._bar = progress_bar(
            initial=steps,
            total=total,
            unit=" steps",
            unit_scale=True,
            smoothing=0,
            bar_format="{l_bar}{bar}| {elapsed}, {remaining} left, {rate_noinv_fmt}{postfix}",
        )

    def move_to(self, steps: int, progress: float) -> None:
        if progress:
            self._bar.total = steps / progress
        self._bar.update(steps - self._bar.n)

    def show(self, name: str, number: float) -> None:
        self._numbers[name] = f"{name} {number:,.1f}".removesuffix(".0")
        self._bar.set_postfix_str(", ".join(self._numbers.values()), refresh=False)

    def close(self) -> None:
        self._bar.close()
