"""The verbs of check-transcript. They see the calls of the agent and of its subagents, in order."""

import re
from collections.abc import Callable, Iterator

from quorum_engine.checks.arguments import Matcher, compares, matchers
from quorum_engine.checks.deadline import Deadline
from quorum_engine.checks.regexes import compile_js
from quorum_engine.checks.site import Site
from quorum_engine.checks.tool_calls import argument, call_text, invokes, strings_in, touches_implementation
from quorum_engine.checks.verb import Outcome, Verb
from quorum_engine.contracts.session import MAIN, Call, Result, Said

Test = Callable[[Call, Deadline], object]
Sought = tuple[str, Test]
"""A description of some calls, and the test for them."""


async def tool_called(site: Site, tool: str) -> Outcome:
    return await _occurs(site, _tool(tool))


async def tool_not_called(site: Site, tool: str) -> Outcome:
    return await _absent(site, _tool(tool))


async def tool_count(site: Site, tool: str, op: str, number: str) -> Outcome:
    count = sum(call.name == tool for call in site.calls)
    return Outcome(compares(count, op, number), f"{tool} calls: {count}")


async def tool_before(site: Site, earlier: str, later: str) -> Outcome:
    occurs = await _occurs(site, _tool(later))
    return await _precedes(site, _tool(earlier), _tool(later)) if occurs.holds else occurs


async def tool_sequence(site: Site, *tools: str) -> Outcome:
    names = (call.name for call in site.calls)
    for index, tool in enumerate(tools):
        if tool not in names:
            return Outcome(False, f"no {tool} call" + (f" after {', '.join(tools[:index])}" if index else ""))
    return Outcome(True, "the calls came in that order")


async def subagent_called(site: Site, tool: str) -> Outcome:
    return await _occurs(
        site, (f"{tool} call by a subagent", lambda call, _: call.name == tool and call.thread != MAIN)
    )


async def skill_called(site: Site, skill: str) -> Outcome:
    return await _occurs(site, _skill(skill))


async def skill_not_called(site: Site, skill: str) -> Outcome:
    return await _absent(site, _skill(skill))


async def skill_before_tool(site: Site, skill: str, tool: str) -> Outcome:
    return await _precedes(site, _skill(skill), _tool(tool))


async def skill_before_implementation_tool(site: Site, skill: str, tool: str) -> Outcome:
    return await _precedes(site, _skill(skill), _implementing(site, tool))


async def implementation_tool_not_called(site: Site, tool: str) -> Outcome:
    return await _absent(site, _implementing(site, tool))


async def investigated(site: Site) -> Outcome:
    return await _occurs(site, ("read or search", _tool_or_command(("Read", "Grep"), r"\b(?:grep|rg)\b")))


async def worktree_created(site: Site) -> Outcome:
    command = r"\bgit\s+(?:-C\s+\S+\s+)?worktree\s+add\b"
    return await _occurs(site, ("new worktree", _tool_or_command(("EnterWorktree",), command)))


async def tool_match_before_tool_match(
    site: Site, tool: str, source: str, later_tool: str, later_source: str
) -> Outcome:
    pattern, later_pattern = compile_js(source), compile_js(later_source)

    def is_later(call: Call, deadline: Deadline) -> object:
        return call.name == later_tool and deadline.search(later_pattern, call_text(call))

    def is_earlier(call: Call, deadline: Deadline) -> object:
        """In a call that matches both, only the text before the later match counts."""
        if call.name != tool:
            return False
        text = call_text(call)
        later = deadline.search(later_pattern, text) if tool == later_tool else None
        return deadline.search(pattern, text[: later.start()] if later else text)

    earlier, later = f"{tool} call matching {source}", f"{later_tool} call matching {later_source}"
    return await _precedes(site, (earlier, is_earlier), (later, is_later), or_within=True)


async def tool_arg_match(site: Site, tool: str, *words: str) -> Outcome:
    wanted, ignore_case = matchers(words), "--ignore-case" in words

    def satisfies(call: Call, matcher: Matcher, deadline: Deadline) -> object:
        text = argument(call, *matcher.keys)
        return (
            deadline.search(compile_js(matcher.value, ignore_case), text) if matcher.is_regex else text == matcher.value
        )

    def test(call: Call, deadline: Deadline) -> bool:
        return call.name == tool and all(satisfies(call, matcher, deadline) for matcher in wanted)

    return await _occurs(site, (f"{tool} call with such arguments", test))


async def work_contains(site: Site, text: str) -> Outcome:
    found = await site.search(lambda deadline: any(deadline.left() and text in part for part in _work(site)))
    return Outcome(found, f"the agent's replies, calls and results {'hold' if found else 'lack'} that text")


def _work(site: Site) -> Iterator[str]:
    for event in site.trace.events:
        if type(event) is Call:
            yield from strings_in(event.arguments)
        elif type(event) is Result or (type(event) is Said and not event.reasoning):
            yield event.text


def _tool(name: str) -> Sought:
    return f"{name} call", lambda call, _: call.name == name


def _skill(name: str) -> Sought:
    return f"use of the skill {name}", lambda call, _: invokes(call, name)


def _implementing(site: Site, tool: str) -> Sought:
    def test(call: Call, deadline: Deadline) -> bool:
        deadline.admit(len(argument(call, "command")))
        return touches_implementation(call, tool, site.enclosure.run_dir)

    return f"{tool} of an implementation file", test


def _tool_or_command(tools: tuple[str, ...], command: str) -> Test:
    pattern = re.compile(command, re.ASCII)
    return lambda call, _: call.name in tools or (call.name == "Bash" and pattern.search(argument(call, "command")))


async def _first(site: Site, sought: Sought) -> int | None:
    """The number of the first such call, from 1."""

    def find(deadline: Deadline) -> int | None:
        numbered = enumerate(site.calls, 1)
        return next((number for number, call in numbered if deadline.left() and sought[1](call, deadline)), None)

    return await site.search(find)


def _where(site: Site, sought: Sought, number: int | None) -> str:
    if number is None:
        return f"no {sought[0]} among {len(site.calls)} calls"
    return f"the first {sought[0]} is call {number} of {len(site.calls)}"


async def _occurs(site: Site, sought: Sought) -> Outcome:
    number = await _first(site, sought)
    return Outcome(number is not None, _where(site, sought, number))


async def _absent(site: Site, sought: Sought) -> Outcome:
    occurs = await _occurs(site, sought)
    return Outcome(not occurs.holds, occurs.detail)


async def _precedes(site: Site, earlier: Sought, later: Sought, *, or_within: bool = False) -> Outcome:
    """It holds, too, when nothing is `later`."""
    first, second = await _first(site, earlier), await _first(site, later)
    holds = second is None or (first is not None and (first < second or (or_within and first == second)))
    return Outcome(holds, f"{_where(site, earlier, first)}; {_where(site, later, second)}")


VERBS = (
    Verb("tool-called TOOL", tool_called, needs_trace=True),
    Verb("tool-not-called TOOL", tool_not_called, needs_trace=True, negative=True),
    Verb("tool-count TOOL OP N", tool_count, needs_trace=True),
    Verb("tool-before TOOL TOOL", tool_before, needs_trace=True),
    Verb("tool-sequence TOOL...", tool_sequence, needs_trace=True),
    Verb("tool-arg-match TOOL MATCHER...", tool_arg_match, needs_trace=True),
    Verb("tool-match-before-tool-match TOOL RE TOOL RE", tool_match_before_tool_match, needs_trace=True, negative=True),
    Verb("subagent-called TOOL", subagent_called, needs_trace=True),
    Verb("skill-called SKILL", skill_called, needs_trace=True),
    Verb("skill-not-called SKILL", skill_not_called, needs_trace=True, negative=True),
    Verb("skill-before-tool SKILL TOOL", skill_before_tool, needs_trace=True, negative=True),
    Verb(
        "skill-before-implementation-tool SKILL TOOL", skill_before_implementation_tool, needs_trace=True, negative=True
    ),
    Verb("implementation-tool-not-called TOOL", implementation_tool_not_called, needs_trace=True, negative=True),
    Verb("investigated", investigated, needs_trace=True),
    Verb("worktree-created", worktree_created, needs_trace=True),
    Verb("work-contains TEXT", work_contains, needs_trace=True),
)
