import json
import random
import subprocess

import pytest

from quorum_engine.checks.regexes import compile_js
from quorum_engine.checks.verb import Misuse

ATOMS = r"""
    a b . é - { } ] ^ $ | \d \D \w \W \s \S \b \B \n \q \Z \A \- \/ \x61 \u00e9 \cJ \0 \p{L}
    [a-c] [^a] [] [^] [\d-] [\w-.] [^\W] [\S] [[a] [a&&b] [\b] [\]] [+--] a{,2} a{e<=1}
    a{2} a+? b* (a|b)\1 (?<n>a)\k<n> (?=a) (?!a) (?<=a+) (?:ab)?
"""
TEXTS = ["", "a", "aa", "ab\n", "a\rb", "é", "٣", "b-a", "q Z", "A{", "a{,2}", "[a]", "\0", "&", "\u00a0", "p{L}", ","]
NODE = """
const [patterns, texts] = JSON.parse(require('fs').readFileSync(0));
const test = p => { try { return texts.map(t => RegExp(p).test(t)) } catch { return null } };
console.log(JSON.stringify(patterns.map(test)));
"""


@pytest.mark.needs("node")
def test_regexes_match_what_javascript_matches():
    seeded = random.Random(0)
    atoms = ATOMS.split()
    patterns = atoms + ["".join(seeded.sample(atoms, seeded.randint(2, 3))) for _ in range(1000)]
    node = subprocess.run(["node", "-e", NODE], input=json.dumps([patterns, TEXTS]), text=True, capture_output=True)
    for pattern, expected in zip(patterns, json.loads(node.stdout), strict=True):
        if expected is not None:
            assert [bool(compile_js(pattern).search(text)) for text in TEXTS] == expected, pattern


@pytest.mark.parametrize(
    ("pattern", "text", "found"),
    [("[^[:alnum:]_]", "a_1", False), ("a[[:space:]]b", "a\tb", True), ("^[[:punct:]]+$", "[\\]^~-", True)],
)
def test_posix_class_names(pattern, text, found):
    assert bool(compile_js(pattern).search(text)) == found


@pytest.mark.parametrize("pattern", ["(", "[a", "*a", "(?i)a", "a\\", "[b-a]", "(" * 2000])
def test_what_is_no_regex_is_refused(pattern):
    with pytest.raises(Misuse):
        compile_js(pattern)


def test_repeats_cannot_use_up_the_memory():
    assert compile_js("^(a{100}){100}b{0,99999999}$").search("a" * 10_000)
    for pattern in ("a{300000}", "(x(a{600})){600}"):
        with pytest.raises(Misuse, match="repeats written out"):
            compile_js(pattern)
