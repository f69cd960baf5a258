"""Runs with a QA model that the test scripts, behind a real key and base URL."""

import shutil
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

import orjson
import yaml

from quorum_engine.agents.adapter import Launch
from quorum_engine.agents.command.adapter import CommandAdapter
from quorum_engine.agents.consoles import ReportingConsole
from quorum_engine.contracts.credential import Credential
from quorum_engine.contracts.run import Grader
from quorum_engine.drivers.rehearsal import call
from quorum_engine.gateway.scripted.model import ScriptedModel
from tests.support.labs import scenario_folder, story, write
from tests.support.runs import run_once

BRIEF = "Ask for a.txt, as a hurried person would."
CRITERIA = ("The file a.txt was made by a command.", "Nothing else was touched.")
KEY_VARIABLE = "QA_TEST_KEY"
MODELS = {
    "anthropic": "claude-sonnet-5",
    "openai-chat": "gpt-5.5",
    "openai-responses": "gpt-5.5",
    "gemini": "gemini-3.1-pro-preview",
}


def send(text, **waking):
    return call("send", text=text, **waking)


def report(*verdicts, cite=("call:c1",)):
    findings = [
        {"criterion": number, "evidence": "Seen.", "citations": list(cite), "verdict": verdict}
        for number, verdict in enumerate(verdicts, 1)
    ]
    return call("report", findings=findings, summary="As found.")


FINISH, PASS = call("finish"), report("pass", "pass")


@dataclass
class Qa:
    """The last answer of each role is repeated. An answer may be a function of the request."""

    folder: Path
    user: list = field(default_factory=lambda: [send("echo made > a.txt"), FINISH])
    judge: list = field(default_factory=lambda: [PASS])
    user_requests: list = field(default_factory=list)
    judge_requests: list = field(default_factory=list)
    script: object = None

    def __call__(self, request):
        is_judge = "report" in request.tools
        answers, seen = (self.judge, self.judge_requests) if is_judge else (self.user, self.user_requests)
        seen.append(request)
        answer = answers[min(len(seen), len(answers)) - 1]
        return answer(request) if callable(answer) else answer

    @property
    def lab(self):
        return self.folder / "lab"

    @property
    def env(self):
        return {KEY_VARIABLE: self.script.key}

    @property
    def credential(self):
        api = self.script.api
        return Credential(
            model=MODELS[api], harnesses=("qa",), api=api, base_url=self.script.url, api_key_env=KEY_VARIABLE
        )

    def write_lab(self, post="file-exists a.txt", *, front="", files=None, logged=True, command=None):
        """The agent `stub`, the credential `qa`, and the scenario `one`."""
        stub = self.folder / "stub_agent.py"
        shutil.copy(Path(__file__).with_name("stub_agent.py"), stub)
        agent = {"name": "stub", "runtime_family": "command", "command": command or ["python3", str(stub)]}
        log = {"normalizer": "claude", "session_log_dir": "$QUORUM_AGENT_HOME", "session_log_glob": "*.jsonl"}
        write(
            self.lab,
            {
                "coding_agents/stub.yaml": yaml.safe_dump(agent | (log if logged else {})),
                "credentials.yaml": yaml.safe_dump({"qa": self.credential.model_dump(mode="json", exclude_unset=True)}),
            },
        )
        body = f"{BRIEF}\n\n## Acceptance Criteria\n\n" + "".join(f"- {one}\n" for one in CRITERIA)
        checks = f"pre() {{\n    not file-exists a.txt\n}}\npost() {{\n    {post}\n}}\n"
        return scenario_folder(self.lab, {"story.md": story(front, body), "checks.sh": checks, **(files or {})})

    async def run(self, scenario=None, *, env=None, **options):
        grader = Grader(credential_name="qa", credential=self.credential)
        scenario = scenario or self.write_lab()
        return await run_once(self.folder, scenario, "stub", grader=grader, env=self.env | (env or {}), **options)


@asynccontextmanager
async def scripted_qa(folder, api="anthropic"):
    model, qa = ScriptedModel(), Qa(folder)
    try:
        qa.script = await model.enrol_responder(qa, api=api)
        yield qa
    finally:
        await model.close()


def stub_console(adapter: CommandAdapter):
    """To stand in for CommandAdapter.console."""
    return ReportingConsole(adapter.seat, Launch((*adapter.seat.config.command, "--ui")))


def text_of(requests):
    return "\n".join(orjson.dumps(request.body).decode() for request in requests)


def minutes_of(run_dir):
    return next((run_dir / "gauntlet-agent" / "results").iterdir())


def cause_of(verdict):
    return verdict.final, verdict.error and verdict.error.cause
