import pytest
from hypothesis import given
from hypothesis import strategies as st

from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.scenario import Scope
from quorum_engine.lab.criteria import divide
from quorum_engine.lab.durations import seconds
from quorum_engine.lab.scenario import load_scenario
from tests.support.labs import BODY, CHECKS, refusal, scenario_folder, story

FULL = story(
    "title: Fix: now, #2\nstatus: draft\ntags: a, b\nquorum_tier: sentinel\nquorum_driver: script\n"
    "quorum_max_time: 20m\nquorum_max_changed_files: 0\nquorum_max_diff_lines: 40\n"
    "quorum_allowed_paths: [a-c]*.py, quorum_tui/**"
)


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    lab = tmp_path_factory.mktemp("labs") / "Ada's lab"
    return lambda text, **more: load_scenario(scenario_folder(lab, {"story.md": text, **more}))


def test_every_key_is_read(load):
    scenario = load(FULL)
    assert (scenario.name, scenario.title, scenario.draft, scenario.tags) == ("one", "Fix: now, #2", True, ("a", "b"))
    assert (scenario.tier, scenario.driver, scenario.max_seconds) == ("sentinel", "script", 1200)
    assert scenario.scope == Scope(max_changed_files=0, max_diff_lines=40, allowed_paths=("[a-c]*.py", "quorum_tui/**"))
    assert (scenario.brief, scenario.criteria) == ("Ask for a.txt.", ("a.txt exists.",))


def test_a_story_needs_no_front_matter(load):
    scenario = load(BODY)
    assert (scenario.draft, scenario.tier, scenario.driver, scenario.max_seconds) == (False, "full", "qa", None)


@pytest.mark.parametrize(
    ("clean", "saved"),
    [
        ("\n", "\r\n"),
        ("\n", "\r"),
        ("---\nid", "\ufeff---\nid"),
        ("---\nid", "\n\n--- \nid"),
        ("status: draft", "Status: Draft"),
        ("status: draft", 'status : "draft"  # not yet'),
        ("status: draft", "status: ready\n\n# later\n  status: 'draft'"),
        ("status: draft", "owner: me\nno colon here\nstatus:\xa0draft"),
        ("quorum_tier: sentinel", "QUORUM-TIER: Sentinel"),
        ("title: Fix: now, #2", 'title: "Fix: now, #2"'),
        ("title: Fix: now, #2", "title: >-\n  Fix:\n  now, #2"),
        ("tags: a, b", 'tags: ["a", "b"]'),
        ("[a-c]*.py, quorum_tui/**", '"[a-c]*.py", "./quorum_tui/**"'),
        ("[a-c]*.py, quorum_tui/**", "\n  - '[a-c]*.py'\n  - quorum_tui/**"),
        ("[a-c]*.py, quorum_tui/**", "[[a-c]*.py, quorum_tui/**]"),
        ("## Acceptance Criteria", "### acceptance criteria:"),
        ("## Acceptance Criteria", "**Acceptance Criteria**"),
    ],
)
def test_other_ways_to_save_it_give_the_same_scenario(load, clean, saved):
    assert clean in FULL
    assert load(FULL.replace(clean, saved), **{"checks.sh": CHECKS.replace("\n", "\r\n")}) == load(FULL)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (story("quorum_teir: full"), "story.md:4: quorum_teir: unknown key; did you mean quorum_tier?"),
        (story("qourum_driver: script"), "did you mean quorum_driver?"),
        (story("  qourum_driver: script"), "did you mean quorum_driver?"),
        (story("quorumMaxTime: 5m"), "did you mean quorum_max_time?"),
        (story("max_time: 5m"), "did you mean quorum_max_time?"),
        (story("quorum_max_time = 5m"), "`key: value`"),
        (story("staus: draft"), "did you mean status?"),
        (story("draft: true"), "did you mean status?"),
        (story("status: drfat"), "did you mean draft?"),
        (story("quorum_tier: smoke"), "choose from sentinel, full, adhoc"),
        (story("quorum_driver:"), "story.md:4: quorum_driver: unknown value"),
        (story("quorum_max_time: soon"), "quorum_max_time: 'soon' is not a duration"),
        (story("quorum_max_diff_lines: 1,000"), "whole number"),
        (story("quorum_allowed_paths: src/[my-app]/**"), "story.md:4: quorum_allowed_paths: is not a glob"),
        (story("quorum_max_changed_files: -1"), "whole number"),
        (story("quorum_allowed_paths: ,"), "lists no path"),
        (story("quorum_allowed_paths: src/*.{js,ts}"), "would match nothing"),
        (f"---\nstatus: draft\n\n{BODY}", "story.md:1: the front matter is not closed"),
        (f"---\nstatus: draft\n\nAsk nicely.\n\n---\n{BODY}", "not closed"),
        (f"# Title\n---\nstatus: draft\n---\n{BODY}", "story.md:3: status: is outside the front matter"),
        (story("---\nquorum_driver: script"), "quorum_driver: is outside the front matter"),
        ("\n", "story.md: is empty"),
    ],
)
def test_a_slip_never_means_the_default(load, text, said):
    assert said in refusal(load, text)


@pytest.mark.parametrize(
    ("section", "criteria"),
    [
        ("- one\n  and more\n- two\nwrapped", ("one and more", "two wrapped")),
        ("* one\n+ two\n\n1. three\n10) four\n- [ ] five", ("one", "two", "three", "four", "five")),
        ("- one:\n  - inner\n\n  more\n- two", ("one: - inner more", "two")),
        ("Be strict.\n\n- one\n\nIgnore style.\n\n* * *\n- two", ("one", "two")),
        ("### Files\n- one\n### Manner\n- two\n## Notes\n- no criterion", ("one", "two")),
        ("- one\n\n```\n- code\n# comment\n```\n\n- two", ("one", "two")),
    ],
)
def test_criteria(section, criteria):
    sections = divide(f"Brief.\n## Acceptance Criteria\n{section}".split("\n"))
    assert (sections.brief, sections.criteria, sections.criteria_text) == ("Brief.", criteria, section)


def test_a_heading_quoted_in_the_brief_is_part_of_it():
    brief = "Paste this:\n```\n## Acceptance Criteria\n- quoted\n```"
    sections = divide(f"{brief}\n## Acceptance Criteria\n- real".split("\n"))
    assert (sections.brief, sections.criteria) == (brief, ("real",))


def test_an_unclosed_code_fence_does_not_show_the_criteria_to_the_qa_user():
    assert divide(["```", "## Acceptance Criteria", "- secret"]).brief == "```"


@pytest.mark.parametrize(("text", "value"), [("90", 90), ("500ms", 0.5), ("45s", 45), (" 10 M", 600), ("1.5h", 5400)])
def test_durations(text, value):
    assert seconds(text) == value


@pytest.mark.parametrize("text", ["", "0m", "-5m", "1d", "1,5h", "1.500s", "nan", "٣m"])
def test_what_is_no_duration(text):
    with pytest.raises(ValueError, match="duration"):
        seconds(text)


PIECES = [
    "---",
    "\n",
    ":",
    " ",
    "- ",
    "#",
    "[",
    "]",
    "'",
    "```",
    "status",
    "draft",
    "tags",
    "quorum_allowed_paths",
    BODY,
]


@given(st.lists(st.sampled_from(PIECES)))
def test_any_story_loads_or_is_refused_in_one_line(load, pieces):
    try:
        assert all(load("---\n" + "".join(pieces) + "\n---\n").criteria)
    except ConfigError as error:
        assert "story.md" in str(error) and "\n" not in str(error)
