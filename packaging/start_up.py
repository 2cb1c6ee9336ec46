"""Writes crates/harnesskit/start-up.order from the functions that the hooks run on usual calls.

Run it with `just start-up`, which passes the folder of a release build that has its symbols.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
HARMLESS = [
    "cd src && grep -rn 'def ' . 2>&1 | head -20",
    "git status --short && git log --oneline -5; git diff",
    'ls -la src; cat "src/a.py"; sed -n 1,20p src/a.py; find . -name "*.py" | wc -l',
]
# The first two take the first copy, which is not the usual path.
OPAQUE = ["make generate", "make generate", "make generate", "npm test && ./check"]
HOOKS = {"guardrails": "PreToolUse-Bash", "session-log": "PostToolUse-Bash"}


def functions(hook: Path, event_name: str, command: str, home: Path) -> set[str]:
    project, trace = home / "project", home / "trace"
    for folder in (".git", ".harnesskit", "src"):
        (project / folder).mkdir(parents=True, exist_ok=True)
    # Past 300 committed files, the scan after a call takes another path.
    if command in OPAQUE and not (project / ".git/HEAD").exists():
        for number in range(400):
            (project / f"src/{number}.py").write_text("x = 1\n")
        subprocess.run("git init -q && git add -A", shell=True, cwd=project, check=True)
    config = {"schemaVersion": "3.0", "preset": "beginner"}
    (project / ".harnesskit/config.json").write_text(json.dumps(config))
    (project / ".env").write_text("PORT=3000\nAPI_KEY=q7Zk2LmW9xRt4VbN8cYs\n")
    with (project / "src/a.py").open("a") as source:
        source.write("x = 1\n")
    event = json.loads((ROOT / f"tests/events/{event_name}.json").read_text())
    event |= {"cwd": str(project), "tool_input": {"command": command}}
    event["tool_response"] = {"stdout": "src/a.py:1:x = 1\n" * 20, "stderr": ""}
    options = ["--tool=callgrind", "--demangle=no", "--show-below-main=yes", "--compress-strings=no"]
    subprocess.run(
        ["valgrind", "--quiet", *options, f"--callgrind-out-file={trace}", hook],
        input=json.dumps(event).encode(),
        env={"PATH": os.environ["PATH"], "HOME": str(home), "CLAUDE_PROJECT_DIR": str(project)},
        check=True,
    )
    return set(re.findall(r"^fn=([A-Za-z_][^'\n]*)", trace.read_text(), re.MULTILINE))


def main() -> None:
    reading: set[str] = set()
    writing: set[str] = set()
    with tempfile.TemporaryDirectory() as home:
        for number, command in enumerate(HARMLESS + OPAQUE):
            for hook, event in HOOKS.items():
                names = functions(Path(sys.argv[1], hook), event, command, Path(home))
                if command in HARMLESS:
                    reading |= names
                elif number > len(HARMLESS) + 1:
                    writing |= names
    head = "# Written by `just start-up`. The linker puts these functions side by side."
    lines = [head, *sorted(reading), *sorted(writing - reading)]
    (ROOT / "crates/harnesskit/start-up.order").write_text("\n".join(lines) + "\n")


main()
