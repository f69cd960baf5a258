"""Every verb, and the grammar of a check: `[weight N] [not] [check-transcript] VERB ARGUMENT...`."""

import errno
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from quorum_engine.checks.arguments import Unexpanded, validate, weight_of
from quorum_engine.checks.site import Site
from quorum_engine.checks.verb import Broken, Misuse, Outcome, Spoiled, Verb
from quorum_engine.checks.verbs import commands, files, git, install, transcript

VERBS = {verb.name: verb for module in (files, commands, git, install, transcript) for verb in module.VERBS}
TRANSCRIPT = "check-transcript"
COMMANDS = frozenset({"weight", "not", TRANSCRIPT, *(name for name, verb in VERBS.items() if not verb.needs_trace)})
"""The words that begin a check, each of which is a function in bash."""
_AGENTS_DOING = (None, errno.EACCES, errno.ELOOP, errno.ENAMETOOLONG, errno.ENOENT, errno.ENOTDIR)


class Undecided(Exception):
    """Which verb is meant is known only once bash has expanded the words."""


class Check(NamedTuple):
    verb: Verb
    args: tuple[str, ...]
    negated: bool
    weight: float

    @property
    def recorded_as(self) -> tuple[str, tuple[str, ...]]:
        """The `check` and `args` of its record and of its manifest entry."""
        if self.negated and self.verb.needs_trace:
            return TRANSCRIPT, (self.verb.name, *self.args)
        return self.verb.name, self.args

    async def passes(self, site: Site) -> Outcome:
        """The verb's outcome with `not` applied. Raises Broken."""
        if self.verb.needs_trace and site.trace_gap:
            raise Broken(site.trace_gap)
        try:
            holds, detail, invertible = await self.verb.run(site, *self.args[: self.verb.most_arguments])
        except Spoiled as error:
            return Outcome(False, str(error))
        except RecursionError:
            raise Broken("what it reads is nested too deeply") from None
        except OSError as error:
            message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
            if site.phase == "post" and error.errno in _AGENTS_DOING:
                return Outcome(False, message)
            raise Broken(message) from None
        if self.negated and not invertible:
            raise Broken(detail)
        return Outcome(holds != self.negated, detail)


def parse(words: Sequence[str]) -> Check:
    """Raises Misuse, or Undecided for words that are not yet expanded."""
    rest, weight = list(words), 1.0
    if _take(rest, "weight"):
        weight = weight_of(rest.pop(0) if rest else "")
    negated = _take(rest, "not")
    of_trace = _take(rest, TRANSCRIPT)
    if not rest:
        raise Misuse(f"{' '.join(words)} needs a verb")
    name, *args = rest
    if isinstance(name, Unexpanded):
        raise Undecided
    verb = VERBS.get(name)
    if verb is None or verb.needs_trace != of_trace:
        raise Misuse(f"{name} is not a {'transcript verb' if of_trace else 'verb'}{suggestion(name)}")
    try:
        validate(verb, args)
    except Misuse as error:
        raise Misuse(f"{name}: {error}") from None
    return Check(verb, tuple(args), negated, weight)


def suggestion(word: str, names: Iterable[str] | None = None) -> str:
    """The end of a message about an unknown word: the nearest of the names, by default of the verbs."""
    from difflib import get_close_matches

    for name in get_close_matches(word, [*VERBS, *COMMANDS] if names is None else list(names), 1, 0.75):
        return f"; did you mean {f'{TRANSCRIPT} ' if name in VERBS and VERBS[name].needs_trace else ''}{name}?"
    return ""


def _take(words: list[str], word: str) -> bool:
    if taken := words[:1] == [word]:
        del words[0]
    return taken
