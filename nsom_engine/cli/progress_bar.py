"""A progress bar on standard error."""

from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm

from nsom_engine.support.progress import Progress, Update


@contextmanager
def progress_bar(quiet: bool) -> Iterator[Progress]:
    """The bar is drawn only on a terminal, so that logs stay clean."""
    layout = "{desc:<28}{percentage:3.0f}% |{bar}|{postfix}"
    with tqdm(total=1.0, bar_format=layout, leave=False, disable=quiet or None) as bar:

        def show(update: Update) -> None:
            bar.n = update.fraction
            bar.set_description_str(update.stage, refresh=False)
            left = update.seconds_left
            bar.set_postfix_str("" if left is None else f"{tqdm.format_interval(left + 1)} left")

        progress = Progress(show)
        try:
            yield progress
        except KeyboardInterrupt:
            progress.cancel()
            raise
