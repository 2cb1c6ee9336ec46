//! Turns: listing them, taking them back, and finding the one that broke something.
//!
//! The commands here really run, and each stays inside its scratch home.

mod bisect;
mod listing;
mod random;
mod review;
mod undoing;

use serde_json::{Value, json};

use crate::checkpoints::{after, before, call, tree};
use crate::support::{Ran, World, bash, stop, with};

/// Ten lines, far enough apart for a merge.
const PAGE: &str = "one\ntwo\nthree\nfour\nfive\nsix\nseven\neight\nnine\nten\n";

fn project() -> World {
    World::with(&[
        (".harnesskit/config.json", r#"{"preset": "advanced"}"#),
        (".gitignore", "dist/\n.env\n.harnesskit/*\n!.harnesskit/config.json\n"),
        ("page.txt", PAGE),
        ("style.css", "light\n"),
    ])
}

fn prompt_in(world: &World, session: &str, text: &str) -> Ran {
    let event =
        json!({"hook_event_name": "UserPromptSubmit", "session_id": session, "prompt": text});
    world.hook("session-log", &event).ok()
}

fn prompt(world: &World, text: &str) -> Ran {
    prompt_in(world, "s1", text)
}

/// Plays a prompt with one call for each line, and returns the turn's id.
fn turn(world: &World, text: &str, lines: &[&str]) -> String {
    prompt(world, text);
    for line in lines {
        call(world, line);
    }
    world.hook("session-end", &stop()).ok();
    id_of(turns(world).last().unwrap())
}

fn turns(world: &World) -> Vec<Value> {
    world.cli("timeline --all --json").ok().json()["turns"].as_array().unwrap().clone()
}

fn id_of(turn_or_step: &Value) -> String {
    turn_or_step["id"].as_str().unwrap().to_owned()
}

/// The output without what differs from run to run.
fn steady(ran: &Ran) -> String {
    let word = |word: &str| {
        let bare = word.trim_matches(|c: char| !c.is_alphanumeric());
        let is_made_of =
            |others: &str| bare.chars().all(|c| c.is_ascii_digit() || others.contains(c));
        let mask = match bare.len() {
            10 if is_made_of("abcdef") => "ID",
            7 if is_made_of("abcdef") => "COMMIT",
            10 if is_made_of("-") => "DAY",
            5 | 8 if is_made_of(":") && bare.contains(':') => "TIME",
            _ => return word.to_owned(),
        };
        word.replace(bare, mask)
    };
    let line = |line: &str| line.split(' ').map(word).collect::<Vec<_>>().join(" ") + "\n";
    ran.out.lines().chain(ran.err.lines()).map(line).collect()
}
