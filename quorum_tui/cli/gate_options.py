"""The limits that `gate`, `run` and `run-all` share. Each is named for the field of Gates that it sets."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from quorum_tui.cli.run_options import listed


def gate_option(text: str, metavar: str, panel: str = "Gates") -> Any:
    return Option(help=text, metavar=metavar, rich_help_panel=panel, show_default=False)


def _against(text: str, metavar: str) -> Any:
    return gate_option(text, metavar, "Gates against a baseline")


@dataclass
class Limits:
    min_pass_rate: Annotated[float | None, gate_option("Least pass@1 of each arm.", "0..1")] = None
    min_pass_hat_k: Annotated[float | None, gate_option("Least chance that all of k runs pass.", "0..1")] = None
    k: Annotated[int | None, gate_option("That k: 5, or the repeats if they are fewer.", "N")] = None
    min_score: Annotated[float | None, gate_option("Least score of a run.", "0..100")] = None
    max_indeterminate: Annotated[
        float | None, gate_option("Indeterminate runs of an arm; below 1, their share.", "N")
    ] = None
    max_changed_files: Annotated[int | None, gate_option("Files that a run changes.", "N")] = None
    max_diff_lines: Annotated[int | None, gate_option("Lines that a run adds and removes.", "N")] = None
    max_total_tokens: Annotated[int | None, gate_option("Tokens of an arm, cache reads apart.", "N")] = None
    max_cost_usd: Annotated[float | None, gate_option("Agent spend of an arm.", "USD")] = None
    budget_agents: Annotated[str | None, gate_option("Hold only these agents or arms to the above.", "A,B")] = None
    baseline_results: Annotated[str | None, _against("Saved --json output, a runs file or a batch.", "SOURCE")] = None
    min_pass_rate_delta: Annotated[float | None, _against("Least change in pass rate.", "-1..1")] = None
    min_score_delta: Annotated[float | None, _against("Least change in mean score.", "POINTS")] = None
    max_token_regression_ratio: Annotated[float | None, _against("Mean tokens over the baseline's.", "RATIO")] = None
    max_speed_regression_ratio: Annotated[float | None, _against("Mean time over the baseline's.", "RATIO")] = None
    baseline_agents: Annotated[str | None, _against("Hold only these agents or arms to it.", "A,B")] = None

    @property
    def flags(self) -> dict[str, object]:
        from quorum_engine.operations.gate import anchored

        return asdict(self) | {
            "budget_agents": listed(self.budget_agents),
            "baseline_agents": listed(self.baseline_agents),
            "baseline_results": self.baseline_results and anchored(self.baseline_results, Path.cwd()),
        }
