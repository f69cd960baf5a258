"""Finds the mistakes in a scenario's scripts and manifests without running them."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from quorum_engine.checks import baseline, manifest, script, syntax
from quorum_engine.checks.arguments import Unexpanded
from quorum_engine.checks.catalog import COMMANDS, VERBS, Check, Undecided, parse, suggestion
from quorum_engine.checks.false_passes import always_passes, passes_when_idle
from quorum_engine.checks.parse_errors import parse_errors
from quorum_engine.checks.plain import WORD
from quorum_engine.checks.setup import RUN_HELPERS, SETUP_COMMANDS, is_bash
from quorum_engine.checks.setup_helpers import BYTECODE, HELPERS, lab_helper
from quorum_engine.checks.site import find_program
from quorum_engine.checks.syntax import Command, Outline
from quorum_engine.checks.verb import Misuse
from quorum_engine.contracts.run import LabFiles
from quorum_engine.contracts.scenario import Scenario
from quorum_engine.sandbox import environ

CHECKS, SETUP = "checks.sh", "setup.sh"
_HIDDEN_PATH = re.compile(r'QUORUM_SCENARIO_DIR(?![}"]*/hidden)|QUORUM_REPO_ROOT')
_TESTERS = ("test", "grep", "diff", "cmp", "pytest")
_LONE_TEST = re.compile(rf"\s*(?=(?:{'|'.join(_TESTERS)})\s)(?:{WORD}\s*+)++")


@dataclass(frozen=True)
class Finding:
    file: str
    """Its name in the scenario's folder."""
    line: int | None
    message: str
    fatal: bool = False
    """A run would be wasted. Other findings only fail `quorum check`."""

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.message}" if self.line else f"{self.file}: {self.message}"


def lint(scenario: Scenario, lab: LabFiles) -> list[Finding]:
    findings = list(_checks(scenario))
    if not any(finding.fatal for finding in findings):
        findings += _manifest(scenario)
    return [*findings, *_setup(scenario, lab), *_baseline(scenario)]


def has_post_checks(scenario: Scenario) -> bool:
    outline = script.outline(scenario.checks)
    calls = _reachable(outline, "post")
    return not outline.parsed or any(
        script.may_check(call, outline) and call.words[0] not in outline.functions for call in calls
    )


async def syntax_errors(scenarios: Iterable[Scenario]) -> dict[str, Finding]:
    """The first syntax error in each scenario's scripts."""
    scripts = [(scenario.name, file, text) for scenario in scenarios for file, text in _bash_texts(scenario)]
    errors = await parse_errors({text for _, _, text in scripts}, _search_path())
    return {name: Finding(file, *errors[text], fatal=True) for name, file, text in reversed(scripts) if text in errors}


def _bash_texts(scenario: Scenario) -> Iterator[tuple[str, str]]:
    if not script.only_checks(scenario.checks) or "$(" in scenario.checks or "${" in scenario.checks:
        yield CHECKS, scenario.checks
    if scenario.setup is not None and is_bash(scenario.setup):
        yield SETUP, scenario.setup


def _search_path() -> str:
    return environ.search_path({"PATH": environ.get("PATH") or os.defpath})


def _reachable(outline: Outline, phase: str) -> list[Command]:
    names, reached = {phase}, set[str]()
    while names - reached:
        reached |= names
        names = {call.words[0] for call in outline.calls if call.function in reached} & outline.functions
    return [call for call in outline.calls if call.function in reached]


def _checks(scenario: Scenario) -> Iterator[Finding]:
    outline = script.outline(scenario.checks)
    yield from _layout(outline, scenario.checks)
    pre, post = set(_reachable(outline, "pre")), set(_reachable(outline, "post"))
    idle: dict[int, bool] = {}
    for call in (call for call in outline.calls if call.words[0] not in outline.functions):
        if hidden := _hidden_variable(call, in_post=call in post):
            advice = f"the sandbox hides ${hidden}: use hidden/ and $QUORUM_HIDDEN_DIR"
            yield Finding(CHECKS, call.line, advice, fatal=True)
        if call in post and _is_unheard(call, scenario.checks):
            yield Finding(CHECKS, call.line, f"nothing records how {call.words[0]} ends: wrap it in command-succeeds")
        if call.words[0] not in COMMANDS:
            yield from _direct_call(call, outline, scenario.checks)
            continue
        check = None
        try:
            check = parse(call.words)
            yield from _check(check, call, in_pre=call in pre, in_post=call in post)
        except Misuse as error:
            yield Finding(CHECKS, call.line, str(error), fatal=outline.parsed)
        except Undecided:
            pass
        if call in post:
            idle[call.line] = idle.get(call.line, True) and check is not None and passes_when_idle(check)
    if scenario.driver == "script" and "post" in outline.functions:
        if not has_post_checks(scenario):
            yield Finding(CHECKS, None, "post() has no check, and under the script driver nothing else grades a run")
        elif idle and all(idle.values()):
            yield Finding(CHECKS, min(idle), "post() has only checks that an idle agent passes")


def _layout(outline: Outline, text: str) -> Iterator[Finding]:
    for phase in ("pre", "post"):
        if phase not in outline.functions and outline.parsed and not outline.finds_own_programs:
            yield Finding(CHECKS, None, f"there is no {phase}() function", fatal=phase == "post")
    for line in outline.loose_lines if outline.parsed else ():
        yield Finding(CHECKS, line, "a statement outside the functions runs before both phases")
    for number, written in enumerate(text.split("\n"), 1) if "QUORUM_WORKDIR" in text else ():
        if re.match(r"(?!\s*#).*\$\{?QUORUM_WORKDIR\b", written):
            yield Finding(CHECKS, number, "checks run in the workdir: write a relative path, not $QUORUM_WORKDIR")


def _check(check: Check, call: Command, *, in_pre: bool, in_post: bool) -> Iterator[Finding]:
    name, most = check.verb.name, check.verb.most_arguments
    if check.verb.needs_trace and in_pre:
        yield Finding(CHECKS, call.line, f"{name} needs the transcript, which pre() does not have", fatal=True)
    if most is not None and len(check.args) > most:
        yield Finding(CHECKS, call.line, f"{name} ignores {check.args[most]!r}: write {check.verb.usage}")
    if call.in_background:
        yield Finding(CHECKS, call.line, f"{name} runs in the background: remove the &")
    if name == "command-succeeds" and re.search(r"(?<![&>\\])&\s*\Z", check.args[0]):
        advice = "a background process ends with its command: start it and use it in one command-succeeds"
        yield Finding(CHECKS, call.line, advice, fatal=in_post)
    if in_post and always_passes(check):
        yield Finding(CHECKS, call.line, f"this {name} passes whatever the agent does")


def _hidden_variable(call: Command, *, in_post: bool) -> str | None:
    confined = "command-succeeds" in call.words[:4] or (in_post and call.words[0] not in COMMANDS)
    found = _HIDDEN_PATH.search(" ".join(call.words)) if confined else None
    return found[0] if found else None


def _is_unheard(call: Command, text: str) -> bool:
    """A line that is one test and nothing else, whose writer must take it for a check."""
    return call.words[0] in _TESTERS and _LONE_TEST.fullmatch(text.split("\n")[call.line - 1]) is not None


def _direct_call(call: Command, outline: Outline, text: str) -> Iterator[Finding]:
    name = call.words[0]
    if isinstance(name, Unexpanded) or "/" in name or name in syntax.BUILTINS or find_program(name, _search_path()):
        return
    if name in SETUP_COMMANDS:
        yield Finding(CHECKS, call.line, f"{name} works only in setup.sh", fatal=True)
        return
    hint = suggestion(name)
    if name in VERBS or (outline.parsed and (hint or not (name in _looked_for(text) or outline.finds_own_programs))):
        yield Finding(CHECKS, call.line, f"{name} is neither a verb nor a program{hint}", fatal=True)


@lru_cache(maxsize=1)
def _looked_for(text: str) -> set[str]:
    """The programs whose presence the script tests."""
    return set(re.findall(r"\b(?:command -v|type|which|hash) ([^\s;&|<>()`'\"]+)", text))


def _manifest(scenario: Scenario) -> Iterator[Finding]:
    try:
        expected = manifest.read_manifest(scenario.path)
        if expected is not None and expected != manifest.extract(scenario.checks):
            yield Finding(manifest.FILE, None, "it is stale: run quorum check --update-manifests", fatal=True)
    except ValueError as error:
        yield Finding(manifest.FILE, None, str(error), fatal=True)
    except manifest.Unextractable as error:
        yield Finding(CHECKS, error.line, str(error))


def _setup(scenario: Scenario, lab: LabFiles) -> Iterator[Finding]:
    text, path = scenario.setup or "", scenario.path / SETUP
    if path.is_file() and not path.stat().st_mode & 0o100:
        yield Finding(SETUP, None, "it is not executable: chmod +x it")
    for call in script.outline(text).calls if RUN_HELPERS in text else ():
        if call.words[0] == RUN_HELPERS:
            for problem in _helper_problems(call.words[1:], scenario, lab):
                yield Finding(SETUP, call.line, problem, fatal=True)


def _helper_problems(args: tuple[str, ...], scenario: Scenario, lab: LabFiles) -> Iterator[str]:
    if not is_bash(scenario.setup or ""):
        yield f"{RUN_HELPERS} needs bash: begin the file with #!/usr/bin/env bash"
    elif not any(isinstance(word, Unexpanded) for word in args[:1]) and (args[:1] != ("run",) or not args[1:]):
        yield f"write {RUN_HELPERS} run NAME..."
    for name in args[1:]:
        if isinstance(name, Unexpanded) or lab_helper(lab, name):
            continue
        if name == "init_repo_from_fixtures" and not any((scenario.path / "fixtures").glob("*")):
            yield f"{name} needs files in the scenario's fixtures/"
        elif name not in HELPERS and not lab.settings.setup_helper_command:
            remedy = "; add it to the lab's setup-helpers/, or set setup_helper_command in quorum.yaml"
            yield f"there is no helper named {name}{suggestion(name, HELPERS) or remedy}"


def _baseline(scenario: Scenario) -> Iterator[Finding]:
    used = any("baseline-manifest" in call.words[:4] for call in script.outline(scenario.checks).calls)
    if not used and not (scenario.path / baseline.FILE).exists():
        return
    try:
        frozen = baseline.load_baseline(scenario.path)
        # Git records only the owner's bits; the rest follow the umask of whoever checked the lab out.
        for difference in baseline.differences(frozen, scenario.path / "fixtures", BYTECODE, umask=0o077):
            yield Finding(baseline.FILE, None, f"fixtures/{difference}")
    except ValueError as error:
        yield Finding(baseline.FILE, None, str(error), fatal=used)
    except OSError as error:
        yield Finding(baseline.FILE, None, f"fixtures/ cannot be read: {error.strerror}")
