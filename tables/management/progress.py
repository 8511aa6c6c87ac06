"""The progress bar of a long command."""

from typing import TextIO

from tqdm import tqdm

# The exit status of a command that Ctrl-C stopped.
INTERRUPTED = 130


class ProgressBar:
    """One progress bar, which starts again at each stage. It shows only on a terminal."""

    def __init__(self, stream: TextIO) -> None:
        layout = "{desc:<14} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
        self._bar = tqdm(file=stream, disable=None, leave=False, total=1, bar_format=layout)
        self._stage = ""

    def __call__(self, stage: str, done: int, total: int | None) -> None:
        if not self._bar.disable:
            if stage != self._stage:
                self._stage = stage
                self._bar.set_description_str(stage, refresh=False)
                self._bar.reset(total)
            self._bar.update(done - self._bar.n)

    def close(self) -> None:
        self._bar.close()
