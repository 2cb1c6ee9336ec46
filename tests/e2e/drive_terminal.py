#!/usr/bin/env python3
"""Type into the real Claude Code on a terminal, against the scripted model of drive_claude.py.

    CLAUDE_BIN=/path/to/claude drive_terminal.py PROJECT HOME [CLI args] < script.json

The script is a list of what the user types, each with the model's steps if it is a prompt:
    {"type": "Make it dark", "steps": [...]}           waits until the model has answered
    {"type": "...", "steps": [...], "approve": TEXT}   says yes to a question that has this text
    {"type": "!harnesskit undo", "until": TEXT}        waits until the screen has this text

Prints one JSON object: `screens`, with the screen at each question and after each input, and
`sent`, the model's last request. The calls REALLY RUN, so use a scratch project and home.
"""

from __future__ import annotations

import fcntl
import json
import os
import pty
import select
import signal
import struct
import subprocess
import sys
import termios
import time
from pathlib import Path

import pyte

from drive_claude import QUIET, Json, Model, isolate, serve

ROWS, COLUMNS = 300, 110
PATIENCE_SECONDS = 120
# The client takes keys that come faster than this for pasted text.
PAUSE_SECONDS = 0.5


class Conversation(Model):
    """Plays the steps of whatever the user has typed last, and ends each turn with its number."""

    def __init__(self) -> None:
        super().__init__([])
        self.turn = 0

    def begin(self, steps: list[Json]) -> None:
        self.main = self.plan(steps)
        self.turn += 1

    def reply(self, request: Json) -> list[Json]:
        content = super().reply(request)
        is_end = content[0]["type"] == "text" and request.get("tools")
        return [{"type": "text", "text": f"End of turn {self.turn}."}] if is_end else content


class Terminal:
    """A program on a pseudo-terminal, and what its screen shows."""

    def __init__(self, command: list[str], folder: Path, env: dict[str, str]) -> None:
        self.keys, inner = pty.openpty()
        fcntl.ioctl(inner, termios.TIOCSWINSZ, struct.pack("HHHH", ROWS, COLUMNS, 0, 0))
        self.screen = pyte.Screen(COLUMNS, ROWS)
        self.stream = pyte.ByteStream(self.screen)
        self.program = subprocess.Popen(command, cwd=folder, env=env, start_new_session=True,
                                        stdin=inner, stdout=inner, stderr=inner)

    def text(self) -> str:
        return "\n".join(line.rstrip() for line in self.screen.display if line.strip())

    def read_for(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            if select.select([self.keys], [], [], left)[0]:
                self.stream.feed(os.read(self.keys, 65536))

    def wait_for(self, wanted: str, unless: str = "\0") -> str:
        end = time.monotonic() + PATIENCE_SECONDS
        while wanted not in " ".join(self.text().split()) or unless in self.text():
            if time.monotonic() > end:
                sys.exit(f"no {wanted!r} on the screen:\n{self.text()}")
            self.read_for(0.2)
        self.read_for(PAUSE_SECONDS)
        return self.text()

    def enter(self, line: str) -> None:
        # A first `!` switches the prompt to the shell.
        for part in (line[:1], line[1:], "\r"):
            os.write(self.keys, part.encode())
            self.read_for(PAUSE_SECONDS)


def skip_first_run(config: Path, project: Path) -> None:
    config.mkdir(parents=True, exist_ok=True)
    (config / ".claude.json").write_text(json.dumps({
        "hasCompletedOnboarding": True, "theme": "dark", "customApiKeyResponses": {"approved": ["dummy"]},
        # For a worktree, it is the main checkout above it that has to be trusted.
        "projects": {str(folder): {"hasTrustDialogAccepted": True} for folder in (project, *project.parents)},
    }))


def play(terminal: Terminal, model: Conversation, script: list[Json]) -> list[str]:
    screens = []
    terminal.wait_for("Claude Code")
    for entry in script:
        model.begin(entry.get("steps", []))
        terminal.enter(entry["type"])
        if "approve" in entry:
            screens.append(terminal.wait_for(entry["approve"]))
            os.write(terminal.keys, b"\r")
        screens.append(terminal.wait_for(entry.get("until", f"End of turn {model.turn}."), "esc to interrupt"))
    return screens


def main(project: Path, home: Path, flags: list[str]) -> None:
    script = json.loads(sys.stdin.read().replace("{project}", json.dumps(str(project))[1:-1]))
    skip_first_run(home / ".claude", project)
    isolate()
    model = Conversation()
    env = {
        "PATH": os.environ["PATH"], "HOME": str(home), "CLAUDE_CONFIG_DIR": str(home / ".claude"),
        "SHELL": "/bin/bash", "TERM": "xterm-256color", "LANG": "C.UTF-8", **dict.fromkeys(QUIET, "1"),
        "ANTHROPIC_API_KEY": "dummy", "ANTHROPIC_BASE_URL": serve(model),
    }
    terminal = Terminal([os.environ["CLAUDE_BIN"], *flags], project, env)
    try:
        screens = play(terminal, model, script)
    finally:
        os.killpg(terminal.program.pid, signal.SIGKILL)
    sent = [request for request in model.requests if request.get("tools")]
    print(json.dumps({"screens": screens, "sent": json.dumps(sent[-1:])}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
