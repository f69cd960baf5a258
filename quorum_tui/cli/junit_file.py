"""`--junit FILE`, for the commands that run a batch."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from quorum_engine.campaign.history import load_state
from quorum_engine.campaign.serve import Ending
from quorum_engine.campaign.state import BatchState
from quorum_engine.contracts.errors import ConfigError

_OPTION = "--junit"


def refuse_mistakes(path: Path, *, in_background: bool) -> None:
    from quorum_engine.operations.report import refuse_unwritable

    if in_background:
        raise ConfigError(f"{_OPTION} needs a run in the foreground; afterwards, use `quorum report --format junit`")
    refuse_unwritable(path, _OPTION)


def write(path: Path, state: BatchState) -> None:
    from quorum_engine.operations.report import save
    from quorum_tui.web import junit

    save(path, junit.render(state), _OPTION)


def around(work: Callable[[], Ending], path: Path, batch_dir: Path) -> Ending:
    """It writes first too, so that a process that is killed leaves no other batch's results there."""
    from quorum_engine.operations.report import is_stream

    if not is_stream(path):
        write(path, load_state(batch_dir))
    try:
        ending = work()
    except BaseException:
        with suppress(ConfigError):
            write(path, load_state(batch_dir))
        raise
    try:
        write(path, ending.state)
    except ConfigError as error:  # money was spent, so this is no usage error
        ending.fault = ending.fault or str(error)
    return ending
