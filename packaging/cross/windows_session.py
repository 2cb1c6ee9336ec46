"""Plays one session in the real Windows client under Wine. `windows.sh` sets the stage."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

WINE, BINARIES = Path(sys.argv[1]), Path(sys.argv[2])
DRIVE = Path(os.environ["WINEPREFIX"]) / "drive_c"
HOME = DRIVE / "users/dev"
PROJECT = HOME / "my app"
DRIVER = Path(__file__).resolve().parents[2] / "tests/e2e/drive_claude.py"

# This bash cannot start programs under Wine, so a builtin does the damage.
STEPS = [
    {"name": "Bash", "input": {"command": "echo hello"}},
    {"name": "Write", "input": {"file_path": r"C:\users\dev\my app\src\new.txt", "content": "new\n"}},
    {"name": "Bash", "input": {"command": "git push --force origin main"}},
    {"name": "Write", "input": {"file_path": r"C:\users\dev\my app\server.key", "content": "A=1\n"}},
    {"name": "Bash", "input": {"command": ". ./tidy.sh"}},
]


def wine(*command: str | Path) -> str:
    words = [WINE / "wine64", *command]
    return subprocess.run(words, cwd=PROJECT, check=True, stdout=subprocess.PIPE, text=True).stdout


def harnesskit(*arguments: str) -> str:
    return wine(BINARIES / "harnesskit.exe", *arguments)


def set_up() -> None:
    for folder in (PROJECT, HOME / ".local", HOME / ".claude"):
        shutil.rmtree(folder, ignore_errors=True)
    (PROJECT / "notes").mkdir(parents=True)
    (PROJECT / "tidy.sh").write_text("for f in notes/*; do : >$f; done\n")
    wine("git", "init", "-q", "-b", "main")
    harnesskit("init", "--preset", "beginner", "--yes")
    wine("git", "add", "-A")
    wine("git", "-c", "user.name=Dev", "-c", "user.email=dev@example.com", "commit", "-qm", "first")
    (PROJECT / "notes/plan.md").write_text("The plan.\n")


def play(scratch: Path) -> Any:
    # The driver gives the client a network of its own, which needs a Wine server of its own.
    subprocess.run([WINE / "wineserver", "-k"], check=False)
    subprocess.run([WINE / "wineserver", "-w"], check=True)
    variables = {name: value for name, value in os.environ.items() if name.startswith("WINE")}
    variables.update(USER="dev", CLAUDE_CODE_GIT_BASH_PATH=r"C:\Git\usr\bin\bash.exe")
    client = scratch / "claude"
    start = shlex.join([str(WINE / "wine64"), str(DRIVE / "claude.exe")])
    stop = shlex.join([str(WINE / "wineserver"), "-k"])
    client.write_text(f'#!/bin/sh\nunset TMPDIR CLAUDE_CONFIG_DIR\ncat | {start} "$@" | cat\n{stop}\n')
    client.chmod(0o755)
    command = [sys.executable, str(DRIVER), str(PROJECT), "-", "--timeout", "300"]
    command += [f"--env={name}={value}" for name, value in variables.items()]
    command += ["--", "--allowedTools", "Bash,Write"]
    environment = {**os.environ, "CLAUDE_BIN": str(client)}
    return json.loads(subprocess.check_output(command, input=json.dumps(STEPS), env=environment, text=True))


def main() -> None:
    set_up()
    with tempfile.TemporaryDirectory() as scratch:
        session = play(Path(scratch))
    calls, told = session["calls"], "\n".join(session["context"])
    shown = json.dumps(session, indent=1)
    assert [call["is_error"] for call in calls] == [False, False, True, True, False], shown
    assert "git_push_force" in calls[2]["text"] and "server.key" in calls[3]["text"], shown
    assert "on branch main" in told and "this call emptied notes/plan.md" in told, shown
    assert (PROJECT / "notes/plan.md").read_text() == ""
    assert "Restored." in harnesskit("undo", "--yes")
    assert (PROJECT / "notes/plan.md").read_text() == "The plan.\n"
    assert '"path":"src/new.txt"' in harnesskit("log", "--json")
    print("The Windows client was briefed, guarded and logged, and its loss was undone.")


if __name__ == "__main__":
    main()
