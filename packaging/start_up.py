"""Writes crates/harnesskit/start-up.ld from the functions that the hooks run on a harmless call.

Run it with `just start-up`, which passes the folder of a static build that has its symbols.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
HARMLESS = "cd src && git status --short && cargo test --workspace 2>&1 | tail -20"
HOOKS = {"guardrails": "PreToolUse-Bash", "session-log": "PostToolUse-Bash"}


def output(*command: str) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def functions(hook: Path, event_name: str, home: Path) -> set[str]:
    project, trace = home / "project", home / "trace"
    for folder in (".git", ".harnesskit", "src"):
        (project / folder).mkdir(parents=True, exist_ok=True)
    (project / ".harnesskit/config.json").write_text(
        '{"schemaVersion": "3.0", "preset": "beginner"}'
    )
    event = json.loads((ROOT / f"tests/events/{event_name}.json").read_text())
    event |= {"cwd": str(project), "tool_input": {"command": HARMLESS}}
    options = [
        "--tool=callgrind",
        "--demangle=no",
        "--show-below-main=yes",
        "--compress-strings=no",
    ]
    subprocess.run(
        ["valgrind", "--quiet", *options, f"--callgrind-out-file={trace}", hook],
        input=json.dumps(event).encode(),
        env={"PATH": os.environ["PATH"], "HOME": str(home), "CLAUDE_PROJECT_DIR": str(project)},
        check=True,
    )
    return set(re.findall(r"^fn=([^'\n]+)", trace.read_text(), re.MULTILINE))


def rust_section(name: str) -> str:
    """Hashes and back references differ from build to build, and become wildcards."""
    varying = r"17h[0-9a-f]{16}E.*" if name.startswith("_ZN") else r"Cs\w+?_|B\w{0,2}?_|\..*|$"
    return re.sub(r"\*+", "*", f"*(.text*.{re.sub(varying, '*', name)})")


def libc_sections(names: set[str]) -> set[str]:
    """The C library has a section per file, and a file per processor for `memchr` and its kin."""
    libc = output("cc", "-print-file-name=libc.a").strip()
    defined = re.findall(r":([^:]+)\.o:\w+ [TtWi] (\S+)", output("nm", "-A", libc))
    files = {re.sub(r"-(avx|sse).*", "-*", file) for file, name in defined if name in names}
    return {f"*libc.a:{file}.o(.text*)" for file in files}


def main() -> None:
    with tempfile.TemporaryDirectory() as home:
        ran = [
            functions(Path(sys.argv[1], hook), event, Path(home)) for hook, event in HOOKS.items()
        ]
    names = set().union(*ran)
    rust = {rust_section(name) for name in names if name.startswith(("_ZN", "_R"))}
    lines = [
        "/* Written by `just start-up`. It puts the code that every call runs side by side. */",
        "SECTIONS { .text.start_up : {",
        *sorted(rust),
        *sorted(libc_sections(names)),
        "} } INSERT BEFORE .text;",
    ]
    (ROOT / "crates/harnesskit/start-up.ld").write_text("\n".join(lines) + "\n")


main()
