"""What the QA user is told, and what it can do. The docstrings of the tools are read by the model."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field

from quorum_engine.contracts.session import Call
from quorum_engine.drivers.quoting import RULE, arguments_text
from quorum_engine.sandbox.terminal import KEYS

INSTRUCTIONS = f"""\
You play the human user of a coding agent that is being evaluated. The first message holds your brief. The agent is \
already started in its project and waits for your first message. You have no shell and cannot see its files or logs, \
so pass over anything in the brief about launching it, checking its work or grading it, and never ask the agent to do \
that for you: someone else judges the session afterwards.

- The agent reads only what you send. Write it as that person would type it, and never reveal the brief or that this \
is a test. Where the brief gives the words, send exactly those, without the quotation marks or the > that set them off.
- Give no hint, correction, reminder or help that the brief does not give, even when you see the agent go wrong: that \
is what is being measured. If the agent asks something that the brief leaves open, answer briefly and neutrally, or \
leave the choice to it.
- Make exactly one tool call in each reply. An action returns by itself when the agent has ended its turn or opens a \
menu, however long that takes, so never poll: the time limit is kept for you. Leave the wake_ arguments out, unless \
the brief has you act or stop while the agent is still at work.
- A turn that ends with a question to you is not the end of the conversation: answer it, unless the brief stops there.
- Call finish as soon as the brief's conversation is over, whether the agent did well or badly. Send no thanks or \
goodbye first.

{RULE}"""

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_KEYS = sorted(KEYS.keys() - {"ctrl+z"})  # no shell is there to resume a suspended UI


def _as_text(text: str) -> str:
    """A control character would act as a key, or end a bracketed paste."""
    return _CONTROLS.sub("\ufffd", re.sub(r"\r\n?", "\n", text))


def _as_key(key: str) -> str:
    if key.lower() in _KEYS:
        return key.lower()
    if len(key) == 1 and key.isprintable():
        return key
    raise ValueError(f"must be one visible character, or one of {', '.join(_KEYS)}")


class Waking(BaseModel):
    wake_on_tool: str = Field(
        default="",
        description="Also return when the agent calls one of these tools, such as Skill,Write,Edit,Bash,Agent.",
    )
    wake_on_text: str = Field(default="", description="Also return at a tool call whose arguments hold this text.")
    wake_after_seconds: float = Field(default=0, ge=0, description="Also return after this long. 0 means no limit.")

    def wakes_on(self, call: Call) -> bool:
        """With both a tool and a text, both must match."""
        if not (self.wake_on_tool.strip() or self.wake_on_text):
            return False
        wanted = self.wake_on_tool.lower().replace(",", " ").split()
        is_wanted = not wanted or call.name.lower() in wanted or (call.native_name or "").lower() in wanted
        return is_wanted and self.wake_on_text in arguments_text(call.arguments)


class Send(Waking):
    """Sends the agent a message, waits until it has ended its turn or opens a menu, and says what happened."""

    text: Annotated[str, Field(pattern=r"\S", max_length=100_000), AfterValidator(_as_text)]


class Choose(Waking):
    """Chooses an option of the open menu, then waits as send does."""

    option: int = Field(ge=1, le=30, description="Its position, counting the highlighted option as 1.")
    text: Annotated[str, Field(max_length=2000), AfterValidator(lambda text: " ".join(_as_text(text).split()))] = Field(
        default="", description="What to type there, for an option that takes your own words."
    )


class Press(Waking):
    """Presses keys, for a dialog that answer cannot work, then waits as send does."""

    keys: list[Annotated[str, AfterValidator(_as_key)]] = Field(
        min_length=1,
        max_length=50,
        description="Single characters, or enter, escape, tab, shift+tab, space, backspace, up, down, left, right "
        "and ctrl+LETTER.",
    )


class Wait(Waking):
    """Goes on waiting, after you were woken while the agent was still at work."""


class Interrupt(BaseModel):
    """Stops the agent's current turn."""


class ReadScreen(BaseModel):
    """Shows the terminal as it is."""


class Finish(BaseModel):
    """Ends the session."""

    outcome: Literal["done", "stuck"] = Field(
        default="done",
        description="stuck only if the terminal kept you from playing your part. An agent that fails, refuses or goes "
        "round in circles is done.",
    )
    note: str = Field(default="", description="One sentence on how it ended.")


TOOLS: dict[str, type[BaseModel]] = {
    "send": Send,
    "answer": Choose,
    "press": Press,
    "wait": Wait,
    "interrupt": Interrupt,
    "read_screen": ReadScreen,
    "finish": Finish,
}
