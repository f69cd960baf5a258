"""The page of the HTML report and the dashboard. It loads nothing, and only its own style and script may run."""

import base64
import hashlib
from collections import Counter
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

import orjson
from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from markupsafe import Markup

from quorum_engine.campaign.client import BatchClient
from quorum_engine.campaign.state import BatchState
from quorum_engine.operations.report import Report, Row, rows
from quorum_tui import figures
from quorum_tui.safe_text import safe, safe_line
from quorum_tui.viewing import wording
from quorum_tui.web import plot, words
from quorum_tui.web.evidence import Data, evidence, headline
from quorum_tui.web.failures import failures

EVIDENCE_BYTES = 24 << 20
_FIRST = {"fail": 0, "indeterminate": 0, "running": 1}


def policy(*, live: bool) -> str:
    style, script = (
        base64.b64encode(hashlib.sha256(_asset(name).encode()).digest()).decode() for name in ("css", "js")
    )
    rules = ["default-src 'none'", f"style-src 'sha256-{style}'", f"script-src 'sha256-{script}'", "img-src data:"]
    rules += ["base-uri 'none'", "form-action 'none'", "require-trusted-types-for 'script'"]
    return "; ".join([*rules, "connect-src 'self'"] if live else rules)


async def render_file(report: Report, client: BatchClient, evidence_runs: int) -> bytes:
    attempts = {row.run.id: row for row in rows(report.state) if row.run}
    runs, size = {id: headline(report.state, row) for id, row in attempts.items()}, 0
    for id in _most_telling(attempts)[:evidence_runs]:
        runs[id]["evidence"] = await evidence(client, id)
        if (size := size + len(orjson.dumps(runs[id]))) > EVIDENCE_BYTES:
            break
    return _render(report, runs=runs, version=None, absent=())


def render_live(report: Report, version: int, absent: Sequence[tuple[str, str]]) -> bytes:
    """`absent` are the lab's cells that the batch does not have."""
    return _render(report, runs=None, version=version, absent=absent)


def _most_telling(attempts: dict[str, Row]) -> list[str]:
    """What did not pass comes first, and each cell gets a run before any gets a second."""
    seen, order = Counter[tuple[str, str, int]](), {}
    for id, row in attempts.items():
        kind = _FIRST.get(row.status, 2)
        seen[row.cell.scenario, row.cell.arm, kind] += 1
        order[id] = (row.role == "superseded", seen[row.cell.scenario, row.cell.arm, kind], kind)
    return sorted(order, key=order.__getitem__)


def _render(report: Report, *, runs: dict[str, Data] | None, version: int | None, absent: Sequence[object]) -> bytes:
    state = report.state
    data = {"runs": runs, "glyphs": words.GLYPHS, "statuses": words.STATUSES}
    page = _template().render(
        **vars(report),
        data=data,
        version=version,
        absent=absent,
        policy=policy(live=version is not None),
        style=Markup(_asset("css")),
        script=Markup(_asset("js")),
        failures=failures(state),
        plot=plot.plot(report.arms),
        shares=_shares(state),
        by_name={arm.name: arm for arm in report.arms},
    )
    return page.encode()


def _shares(state: BatchState) -> list[tuple[str, float, float]]:
    """Each status, with where its part of the progress bar starts and how wide it is, in percent."""
    shares, start = [], 0.0
    for status in words.STATUSES:
        if width := 100 * dict[str, int](state.tally.items()).get(status, 0) / (state.tally.total() or 1):
            shares.append((status, round(start, 2), round(width, 2)))
            start += width
    return shares


@cache
def _asset(suffix: str) -> str:
    return (files("quorum_tui.web") / "assets" / f"page.{suffix}").read_text("utf-8")


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader("quorum_tui.web", "assets"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: safe(value) if type(value) is str else value,
    )
    environment.policies["json.dumps_function"] = lambda value, **_: orjson.dumps(value).decode()
    environment.filters["line"] = safe_line
    environment.globals.update(figures=figures, words=words, wording=wording, rows=rows, plot_height=plot.HEIGHT)
    return environment.get_template("page.html")
