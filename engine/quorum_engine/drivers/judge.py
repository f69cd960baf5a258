"""Has the QA model judge a story's criteria on a run's evidence, and holds it to that evidence."""

import asyncio
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from pydantic import BaseModel

from quorum_engine.contracts.run import RunSpec
from quorum_engine.contracts.scenario import Scenario
from quorum_engine.contracts.verdict import Criterion, Judgement, Limit
from quorum_engine.drivers import judge_tools as tools
from quorum_engine.drivers import rehearsal
from quorum_engine.drivers.chat import Chat, ModelTrouble, Use, chat, parse
from quorum_engine.drivers.dossier import Dossier
from quorum_engine.drivers.driver import QaModel
from quorum_engine.drivers.minutes import Minutes
from quorum_engine.drivers.quoting import Fence, lab_instructions
from quorum_engine.trace.trace import Trace

MAX_CALLS = 30
TRACE_ROOM, DIFF_ROOM, ROOM = 120_000, 40_000, 400_000
"""Characters: of the trace and the diff in the first message, and of all that the judge is told."""
_MOST_FLAWS = 20


async def judge(
    spec: RunSpec, trace: Trace, trace_gap: str | None, limit: Limit | None, qa: QaModel, minutes: Minutes
) -> Judgement:
    """Raises RunError if the budget is spent."""
    seconds = spec.conditions.lab.settings.time_limits.judge
    try:
        async with asyncio.timeout(seconds):
            dossier = await asyncio.to_thread(Dossier, spec.run_dir, trace, trace_gap, limit)
            judgement = await _hear(spec, dossier, qa, minutes)
    except ModelTrouble as trouble:
        judgement = Judgement(status="errored", summary=f"its model failed: {trouble}")
    except TimeoutError:
        judgement = Judgement(status="errored", summary=f"it took more than {seconds:g} s")
    except BaseException as error:
        minutes.conclude(Judgement(status="errored", summary=str(error) or "the judge was stopped"))
        raise
    return minutes.conclude(judgement.model_copy(update={"scripted": spec.arm.mode == "rehearsed"}))


def criteria_of(scenario: Scenario) -> tuple[str, ...]:
    return scenario.criteria or (scenario.criteria_text or "The agent did what the user asked.",)


async def _hear(spec: RunSpec, dossier: Dossier, qa: QaModel, minutes: Minutes) -> Judgement:
    scenario, criteria = spec.scenario, criteria_of(spec.scenario)
    script = rehearsal.scripted_judge(len(criteria), list(filter(_is_the_agents, dossier.transcript.citations))[-1:])
    async with chat(qa, minutes, tools.INSTRUCTIONS + lab_instructions(spec), tools.TOOLS, script) as model:
        return await _Hearing(model, dossier, criteria).hold(scenario)


class _Hearing:
    def __init__(self, model: Chat, dossier: Dossier, criteria: Sequence[str]) -> None:
        self._model = model
        self._dossier = dossier
        self._criteria = criteria
        self._fence = Fence()

    async def hold(self, scenario: Scenario) -> Judgement:
        self._model.tell(await asyncio.to_thread(self._opening, scenario))
        retried = False
        for calls_left in reversed(range(MAX_CALLS)):
            text, uses = await self._model.reply()
            reports = [use for use in uses if use.name == "report"]
            if uses and not reports:
                await self._look_up(uses, last=calls_left <= 2)
                continue
            report = reports[0].request if reports else _report_in(text)
            problem = "call report once" if len(reports) > 1 else self._problem(report)
            if problem is None and isinstance(report, tools.Report):
                return self._judgement(report)
            if retried:
                return Judgement(status="investigate", summary=f"its reply was rejected twice: {problem}")
            retried = True
            self._reject(uses, f"Rejected: {problem}. {tools.TRY_AGAIN}")
        return Judgement(status="investigate", summary=f"it gave no report in {MAX_CALLS} replies")

    def _opening(self, scenario: Scenario) -> str:
        diff = self._dossier.diff
        if len(diff) > DIFF_ROOM:
            diff = f"{diff[:DIFF_ROOM]}\n[{len(diff) - DIFF_ROOM} more characters at diff offset {DIFF_ROOM}]"
        numbered = "\n".join(f"{number}. {text}" for number, text in enumerate(self._criteria, 1))
        parts = (
            self._fence.announcement,
            f"# The story, as the user was given it\n\n{scenario.brief}",
            f"# Its section on acceptance, which the user did not see\n\n{scenario.criteria_text}",
            f"# The trace\n\n{self._fence(self._dossier.transcript.outline(TRACE_ROOM))}",
            self._dossier.trace_gap and f"{tools.INCOMPLETE}\n\n{self._fence(self._dossier.trace_gap)}",
            self._dossier.limit and tools.CUT_OFF.format(self._dossier.limit),
            "# The diff of the project folder, committed or not, leaving out other worktrees and ignored files",
            self._fence(diff)
            if diff
            else "None: nothing changed there, or no diff was kept. The files can still be read.",
            f"# The criteria to report on\n\n{numbered}",
        )
        return "\n\n".join(filter(None, parts))

    async def _look_up(self, uses: Sequence[Use], *, last: bool) -> None:
        for use in uses:
            if last or self._model.characters > ROOM:
                self._model.give(use, "No more can be shown. Report, with unclear for what is open.", error=True)
            elif isinstance(use.request, str):
                self._model.give(use, f"Not done: {use.request}", error=True)
            else:
                self._model.give(use, self._fence(await asyncio.to_thread(self._find, use.request)))

    def _find(self, request: BaseModel | str) -> str:
        if isinstance(request, tools.Search):
            return self._dossier.search(request.text, request.within)
        if isinstance(request, tools.Read):
            return self._dossier.read(request.name, request.offset)
        assert isinstance(request, tools.ListFiles)
        return self._dossier.listing(request.folder)

    def _reject(self, uses: Sequence[Use], why: str) -> None:
        for use in uses:
            self._model.give(use, why, error=True)
        if not uses:
            self._model.tell(why)

    def _problem(self, report: BaseModel | str) -> str | None:
        if not isinstance(report, tools.Report):
            return f"it is not a report ({report})"
        if sorted(finding.criterion for finding in report.findings) != list(range(1, len(self._criteria) + 1)):
            return f"each criterion from 1 to {len(self._criteria)} needs exactly one finding"
        return "; ".join(islice(chain.from_iterable(map(self._flaws, report.findings)), _MOST_FLAWS)) or None

    def _flaws(self, finding: tools.Finding) -> Iterator[str]:
        unknown = [name for name in finding.citations if self._dossier.cited(name) is None]
        for name in unknown:
            yield f"criterion {finding.criterion} cites {name[:100]!r}, which is no step and no file"
        if finding.verdict == "pass" and not unknown and not any(map(_is_the_agents, self._citations(finding))):
            yield f"criterion {finding.criterion} passes without citing a call, a reply or a file"

    def _citations(self, finding: tools.Finding) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, map(self._dossier.cited, finding.citations))))

    def _judgement(self, report: tools.Report) -> Judgement:
        findings = sorted(report.findings, key=lambda finding: finding.criterion)
        criteria = tuple(
            Criterion(criterion=text, verdict=one.verdict, evidence=one.evidence, citations=self._citations(one))
            for text, one in zip(self._criteria, findings, strict=True)
        )
        verdicts = {finding.verdict for finding in findings}
        return Judgement(
            status="fail" if "fail" in verdicts else "investigate" if "unclear" in verdicts else "pass",
            summary=report.summary,
            reasoning=report.reasoning,
            criteria=criteria,
        )


def _report_in(text: str) -> BaseModel | str:
    """Some models write the report where they should call it. Prose around it could be quoting the agent."""
    return parse(tools.Report, text.strip().removeprefix("```json").strip("`"))


def _is_the_agents(citation: str) -> bool:
    return not citation.startswith("prompt:")
