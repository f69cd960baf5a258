"""The macOS sandbox: a generated `sandbox-exec` profile, in which the last matching rule decides."""

import json
from collections.abc import Sequence
from pathlib import Path

from quorum_engine.sandbox import layout
from quorum_engine.sandbox.view import View

_PREAMBLE = """(version 1)
(allow default)
(deny file-read-data file-write*)
(allow file-read-data (literal "/"))
(allow file-write* (subpath "/dev"))
(deny network-outbound (remote unix-socket))
(allow network-outbound (remote unix-socket (path-literal "/private/var/run/mDNSResponder")))
(deny process-info* signal)
(allow process-info* signal (target same-sandbox))
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(deny mach-lookup (global-name "com.apple.SecurityServer") (global-name "com.apple.coreservices.launchservicesd"))
(deny appleevent-send)"""


class Seatbelt:
    name = "sandbox-exec"
    wrappers = 0
    has_yard = False

    def wrap(self, argv: Sequence[str], cwd: Path, run_dir: Path, view: View) -> list[str]:
        return ["/usr/bin/sandbox-exec", "-p", profile(run_dir, view), *argv]


def profile(run_dir: Path, view: View) -> str:
    evidence = {run_dir / name for name in layout.EVIDENCE} - view.readable
    rules = {
        **dict.fromkeys(view.readable, "(allow file-read-data {0}) (deny file-write* {0})"),
        **dict.fromkeys({*view.writable, run_dir}, "(allow file-read-data file-write* {0})"),
        **dict.fromkeys({*view.hidden, *evidence}, "(deny file-read-data file-write* {0})"),
    }
    lines = [_PREAMBLE, '(allow file-read-data (subpath "/dev"))']
    lines += [rules[path].format(_filter("subpath", path)) for path in sorted(rules, key=lambda path: path.parts)]
    fixed = (run_dir, run_dir / layout.HOME, run_dir / layout.WORKDIR)
    lines += [f"(deny file-write-unlink {_filter('literal', path)})" for path in fixed]
    return "\n".join(lines)


def _filter(kind: str, path: Path) -> str:
    return f"({kind} {json.dumps(str(path.resolve()), ensure_ascii=False)})"
