"""How one step of a session reads: briefly on a line, and in full when expanded."""

import difflib
from collections.abc import Iterator
from dataclasses import dataclass

import orjson

from quorum_engine.analysis.align import subject
from quorum_engine.contracts.session import MAIN, Call, Failure, Notice, Prompt, Result, Said, Unreadable
from quorum_tui.viewing.document import Line, paragraphs
from quorum_tui.viewing.plain import changed_line
from quorum_tui.viewing.spans import Span, Spans, fit

Shown = Prompt | Said | Call | Result | Failure | Notice | Unreadable

_LABEL_WIDTH = 7
_BRIEF_LINES = 8
_BRIEF_CHARACTERS = 900
_ERROR_LINES = 2
_LONGEST_DIFFED = 500


@dataclass(slots=True)
class Step:
    key: int
    event: Shown
    result: Result | None = None
    result_key: int | None = None

    def summary(self) -> list[Span]:
        event = self.event
        text = subject(event) if isinstance(event, Call) else event.text
        label, ink = self._label()
        return [(f"{label:<{_LABEL_WIDTH - 1}} ", ink), (" ".join(text[:400].split()), "")]

    def status(self, *, live: bool = False) -> list[Span]:
        result = self.result
        if not isinstance(self.event, Call):
            return []
        if result is None:
            return [("running", "running")] if live else []
        if result.exit_code or result.is_error:
            return [(f"exit {result.exit_code}" if result.exit_code else "error", "fail")]
        signs = [line[0] for line in self._edit()]
        counts = [(f" +{signs.count('+')}", "pass"), (f" −{signs.count('-')}", "fail")]
        return [span for span, sign in zip(counts, "+-", strict=True) if sign in signs]

    def lines(self, lead: Spans, expanded: bool, *, live: bool) -> Iterator[Line]:
        label, ink = self._label()
        first = [*lead, (f"{label:<{_LABEL_WIDTH - 1}} ", ink)]
        rest = [*((text if "│" in text else " " * len(text), ink) for text, ink in lead), (" " * _LABEL_WIDTH, "")]
        if isinstance(self.event, Call):
            yield Line(self.summary()[1:], first, self.status(live=live), single=True)
            details = self.details() if expanded else self._last_words()
            yield from (line._replace(lead=[*rest, ("│ ", "faint"), *line.lead]) for line in details)
        else:
            for index, line in enumerate(self._speech(self.event.text, expanded)):
                yield line._replace(lead=rest if index else first)

    def details(self) -> Iterator[Line]:
        """A call's arguments and its result."""
        if not isinstance(call := self.event, Call):
            return
        edit = self._edit()
        yield from (changed_line(line, str(call.arguments.get("file_path", ""))) for line in edit)
        for name, value in call.arguments.items():
            if not (edit and name in ("file_path", "content", "old_string", "new_string")):
                text = value if isinstance(value, str) else orjson.dumps(value).decode()
                lead = "$ " if name == "command" else f"{name[:20]}: "
                for index, line in enumerate(text.splitlines()):
                    yield Line([(line, "")], fit([] if index else [(lead, "accent")], len(lead)))
        if self.result:
            yield from paragraphs(self.result.text.strip("\n") or "(no output)", "dim")

    def _last_words(self) -> list[Line]:
        if not self.result or not (self.result.exit_code or self.result.is_error):
            return []
        lines = [line for line in self.result.text[-2000:].splitlines() if line.strip()]
        return [Line([(line, "dim")], single=True) for line in lines[-_ERROR_LINES:]]

    def _speech(self, text: str, expanded: bool) -> list[Line]:
        event, text = self.event, text.strip() or " "
        aside = isinstance(event, Notice | Result) or (isinstance(event, Said) and event.reasoning)
        ink = "dim italic" if aside else self._label()[1] if isinstance(event, Failure | Unreadable) else ""
        if expanded:
            return paragraphs(text, ink)
        if aside:
            return [Line([(" ".join(text[:400].split()), ink)], single=True)]
        brief = paragraphs(text[:_BRIEF_CHARACTERS], ink)
        if len(brief) <= _BRIEF_LINES and len(text) <= _BRIEF_CHARACTERS:
            return brief
        return [*brief[:_BRIEF_LINES], Line([("… enter shows the rest", "dim italic")])]

    def _edit(self) -> list[str]:
        """What a Write or an Edit changes, as the lines of a diff."""
        arguments = self.event.arguments if isinstance(self.event, Call) else {}
        old, new = arguments.get("old_string", ""), arguments.get("new_string", arguments.get("content"))
        if not isinstance(old, str) or not isinstance(new, str):
            return []
        before, after = old.splitlines(), new.splitlines()
        if max(len(before), len(after)) <= _LONGEST_DIFFED:
            lines = list(difflib.unified_diff(before, after, lineterm="", n=_LONGEST_DIFFED))
            return lines[3:]
        return [f"-{line}" for line in before] + [f"+{line}" for line in after]

    def _label(self) -> Span:
        match self.event:
            case Call(name=name):
                return name[:24], "tool"
            case Prompt(thread=thread):
                return "user" if thread == MAIN else "task", "accent bold"
            case Said(reasoning=reasoning):
                return ("think", "dim") if reasoning else ("agent", "running bold")
            case Failure(retrying=retrying):
                return "retry" if retrying else "error", "fail"
            case Unreadable():
                return "unread", "indeterminate"
            case Result():
                return "result", "dim"
        return "note", "dim"
