"""Verbs that ask whether the arm's plugin is installed. The agent's adapter knows what that takes."""

from functools import partial

from quorum_engine.checks.site import Site
from quorum_engine.checks.verb import Outcome, Verb

_FAMILIES = {
    "antigravity-plugin-installed": "antigravity",
    "codex-native-hook-configured": "codex",
    "codex-session-start-hook-executes": "codex",
    "copilot-plugin-installed": "copilot",
    "gemini-extension-linked": "gemini",
    "hermes-plugin-staged": "hermes",
    "kimi-plugin-installed": "kimi",
    "opencode-plugin-installed": "opencode",
}


async def plugin_installed(site: Site, family: str | None = None) -> Outcome:
    arm = site.spec.arm
    if family not in (None, arm.agent.runtime_family):
        return Outcome(False, f"{arm.agent.name} is not of the {family} family")
    if arm.plugin is None:
        return Outcome(False, "this arm has no plugin")
    problem = site.plugin_problem()
    return Outcome(problem is None, problem or f"{arm.plugin.name} is installed")


VERBS = (
    Verb("bootstrap-installed", plugin_installed),
    *(Verb(name, partial(plugin_installed, family=family)) for name, family in _FAMILIES.items()),
)
