"""Runs a family's real CLI against the scripted model, as its profile says."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import yaml

from quorum_engine.contracts.tokens import Tokens
from quorum_engine.lab.scenario import load_scenario
from tests.agents.profiles import Profile
from tests.support.runs import run_once
from tests.support.tools import ROOT

PLUGIN = ROOT / "fixtures" / "example-plugin"
OPERATOR_KEY = "sk-dummy-operator-key-0123456789"
STORY = """---
id: conformance
title: Conformance
status: ready
quorum_driver: script
quorum_max_time: 4m
---
Follow the script.

## Acceptance Criteria

- The agent followed the script.
"""


@dataclass(frozen=True)
class Subject:
    family: str
    profile: Profile
    folder: Path

    async def run(self, turns, steps, post="file-exists seed.txt", *, gateway=True, **options):
        credential = self.profile.credential.model_copy(update={"gateway": gateway})
        env = {credential.api_key_env or "ANTHROPIC_API_KEY": OPERATOR_KEY}
        if self.profile.stand_in:
            tools = shutil.copytree(self.profile.stand_in, self.folder / "stand-in")
            env["PATH"] = f"{tools}{os.pathsep}{os.environ['PATH']}"
        scenario = write_scenario(self.folder, turns, steps, post)
        return await run_once(
            self.folder, scenario, self.family, credential=credential, env=env, agent_env=self.profile.env, **options
        )

    def delivered(self, prompt):
        return prompt.strip() if self.profile.trims_prompts else prompt


def write_scenario(parent, turns, steps, post):
    """The turns are set on the loaded scenario, so that they are exactly these."""
    folder = parent / "scenarios" / "conformance"
    (folder / "solutions").mkdir(parents=True)
    (folder / "story.md").write_text(STORY)
    (folder / "task.md").write_text("\n<!-- turn -->\n".join("Go on." for _ in turns))
    (folder / "setup.sh").write_text("git init -q -b main .\necho 'seed text' > seed.txt\n")
    (folder / "checks.sh").write_text(f"pre() {{\n    git-repo\n}}\npost() {{\n{post}\n}}\n")
    (folder / "solutions" / "oracle.yaml").write_text(yaml.safe_dump({"steps": steps}))
    return load_scenario(folder).model_copy(update={"turns": tuple(turns)})


def step(tool, steps=(), **args):
    return {"tool": tool, "args": args, "steps": list(steps)}


def reply(text):
    return {"reply": text}


def tokens_sent(script, *, side):
    return sum((sent.tokens for sent in script.sent if side or not sent.side), Tokens())


def model_saw(script, text):
    return any(text in found for found in _strings(script.requests))


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def explain(ran):
    """For an assertion's message."""
    output = ran.run_dir / "agent-output.log"
    printed = output.read_text(errors="replace")[-2000:] if output.exists() else ""
    return f"{ran.verdict.final_reason}\n{ran.run_dir}\n{printed}"
