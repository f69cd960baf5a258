"""Records `logs/FAMILY/` from the installed CLIs, with what the scripted model sent as `logs/FAMILY.json`.

scripts/isolated python -m tests.agents.record_logs FAMILY...
"""

import asyncio
import json
import re
import shutil
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path

from tests.agents.profiles import profiles
from tests.support.conformance import PLUGIN, Subject, explain, reply, step, tokens_sent
from tests.support.tools import ROOT

LOGS = Path(__file__).parent / "logs"
TURNS = ["Write hello.txt.", "Delegate child.txt."]
STEPS = [
    {**step("Write", file_path="hello.txt", content="hello world\n"), "say": "Writing."},
    step("Edit", file_path="hello.txt", old_string="world", new_string="quorum"),
    reply("Written."),
    step("Skill", skill="example:debugging"),
    step(
        "Agent",
        [step("Bash", command="cp hello.txt child.txt"), reply("Copied.")],
        prompt="Copy hello.txt to child.txt.",
    ),
    reply("Delegated."),
]
OURS = re.compile(r"hello\.txt|child\.txt|debugging/SKILL\.md")
VENDORS = re.compile(r"tools|toolsAdded|shape|systemPrompt|rendered|gitStatus|sections|.*[sS]chemas?|.*[iI]nstructions")


def stripped(value):
    """Empties tool lists and prompts, and cuts other prose to the opening words by which a dialect may know it."""
    if isinstance(value, dict):
        return {key: type(item)() if VENDORS.fullmatch(key) else stripped(item) for key, item in value.items()}
    if isinstance(value, list):
        return [stripped(item) for item in value]
    is_prose = isinstance(value, str) and len(value) > 40 and (" " in value or len(value) > 300)
    is_ours = is_prose and len(value) < 400 and OURS.search(value) and "in your context" not in value
    return value[:24] + "…" if is_prose and not is_ours else value


def relocated(text, run_dir):
    """CLIs also spell a path with dashes for its punctuation."""
    for path, neutral in (run_dir, "/run"), (ROOT, "/quorum"):
        text = text.replace(str(path), neutral).replace(re.sub(r"\W|_", "-", str(path)), neutral.replace("/", "-"))
    return text.replace(run_dir.name, "run").replace(run_dir.parents[1].name, "lab")


async def record(family, folder):
    profile = profiles()[family]
    ran = await Subject(family, profile, folder).run(TURNS, STEPS, "file-exists child.txt", plugin=PLUGIN)
    assert ran.verdict.final == "pass", explain(ran)
    shutil.rmtree(LOGS / family, ignore_errors=True)
    raw = ran.run_dir / "raw-sessions"
    for source in filter(Path.is_file, raw.rglob("*")):
        target = LOGS / family / relocated(str(source.relative_to(raw)), ran.run_dir)
        target.parent.mkdir(parents=True, exist_ok=True)
        text = relocated(source.read_text(), ran.run_dir)
        rows = [text] if source.suffix == ".json" else filter(None, text.split("\n"))
        target.write_text("".join(json.dumps(stripped(json.loads(row)), separators=(",", ":")) + "\n" for row in rows))
    tools = ["Write", "Edit", "Skill", *(["Agent"] if profile.subagents else []), "Bash"]
    expected = {
        "prompts": TURNS,
        "tools": [profile.canonical.get(tool, tool) for tool in tools],
        "tokens": asdict(tokens_sent(ran.script, side=False)),
        "reply": STEPS[-1]["reply"],
    }
    (LOGS / f"{family}.json").write_text(json.dumps(expected, indent=2) + "\n")


if __name__ == "__main__":
    for name in sys.argv[1:]:
        with tempfile.TemporaryDirectory(prefix="recording") as scratch:
            asyncio.run(record(name, Path(scratch).resolve()))
