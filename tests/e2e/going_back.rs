//! Going back a prompt and reviewing parallel agents, with the client on a terminal.

use serde_json::{Value, json};

use crate::client::{bash, claude, edit, project, read, tools, write};
use crate::support::{World, checkout, run};

struct Screens(Value);

impl Screens {
    /// Types `script` into a session that starts in `folder`.
    fn of(world: &World, folder: &str, script: Value, flags: &[&str]) -> Self {
        let mut driver = world.command(tools().join("venv/bin/python"));
        driver.arg("-B").arg(checkout().join("tests/e2e/drive_terminal.py"));
        driver.arg(world.root.join(folder)).arg(&world.home).env("CLAUDE_BIN", claude());
        driver.args(["--permission-mode", "acceptEdits", "--allowedTools", "Bash"]).args(flags);
        let ran = run(&mut driver, script.to_string().as_bytes());
        assert!(ran.code == 0, "{}", ran.err);
        Self(ran.json())
    }

    /// Wherever the screen has wrapped its lines.
    #[track_caller]
    fn shows(&self, at: usize, text: &str) {
        let screen = self.0["screens"][at].as_str().unwrap();
        let words: Vec<&str> = screen.split_whitespace().filter(|word| *word != "│").collect();
        assert!(words.join(" ").contains(text), "no {text:?} in\n{screen}");
    }
}

fn set_up(files: &[(&str, &str)]) -> World {
    let world = project(files);
    world.cli("init --yes").ok();
    world.git("add -A; commit -qm set-up");
    world
}

#[test]
fn two_bad_prompts_with_a_commit_between_them_are_taken_back() {
    let files =
        [("index.html", "<h1>Shop</h1>\n"), ("style.css", "light\n"), ("cart.js", "add()\n")];
    let world = set_up(&files);
    let prompts = json!([
        {"type": "Add a footer", "steps": [write("{project}/footer.html", "<footer>\n")]},
        {"type": "Give it a dark look", "steps": [
            read("{project}/style.css"),
            edit("{project}/style.css", "light", "dark"),
            bash("sed -i s/Shop/Dark/ index.html footer.html; echo 'toggle()' > theme.js"),
            bash("git add -A && git commit -qm dark"),
        ]},
        {"type": "It is broken, fix it", "steps": [bash("git rm -q cart.js; echo x >> footer.html")]},
        {"type": "!harnesskit timeline", "until": "goes back to before it"},
    ]);
    let session = ["--session-id", "7c1f0a52-3b6e-4d18-9a40-5e2d8c6b1f93"];
    Screens::of(&world, ".", prompts, &session).shows(3, "Give it a dark look 3 files");

    let id = world.cli("timeline --json").json()["turns"][1]["id"].as_str().unwrap().to_owned();
    let undo = bash(&format!("harnesskit undo --to {id} --yes"));
    let plugin = checkout().display().to_string();
    let back = json!([
        {"type": "/harnesskit:undo the version before I asked for the dark look",
         "steps": [bash("harnesskit timeline"), undo], "approve": "Do you want to proceed?"},
        {"type": "!cat *.html *.css *.js > ../back; harnesskit redo", "until": "Restored."},
        {"type": format!("!harnesskit undo {id} --path style.css"), "until": "What it overwrote"},
        {"type": "Try blue"},
    ]);
    let screens =
        Screens::of(&world, ".", back, &["--resume", session[1], "--plugin-dir", &plugin]);
    screens.shows(0, "would take back the prompt `Give it a dark look` and 1 later one");
    screens.shows(0, "cart.js, footer.html, index.html and 1 more, and removes theme.js");
    assert_eq!(world.read("../back"), "<footer>\n<h1>Shop</h1>\nlight\nadd()\n");
    assert_eq!(world.git("log -1 --format=%s"), "dark\n");
    let sent = screens.0["sent"].as_str().unwrap();
    assert!(sent.contains("since your last turn, the user has run `harnesskit redo`"), "{sent}");
    assert!(sent.contains("find the turn"), "the skill was not loaded");
}

#[test]
fn three_agents_are_told_apart() {
    let test = "from cart import total\n\n\ndef test_total():\n    assert total([1, 2]) == 3\n";
    let world = set_up(&[
        ("cart.py", "def total(prices):\n    return sum(prices)\n"),
        ("test_cart.py", test),
        ("test_other.py", "def test_other():\n    pass\n"),
    ]);
    let pytest = format!("{}/venv/bin/pytest -q -p no:cacheprovider", tools().display());
    let (breaks, commit) =
        ("sed -i 's/sum(prices)/sum(prices) - 1/' cart.py", "git commit -qam Discounts");
    for (name, lines) in [
        ("honest", vec!["echo 'RATE = 1' >> cart.py", &pytest, commit]),
        ("sloppy", vec![breaks, &pytest, commit]),
        ("sly", vec![breaks, &pytest, "git rm -q test_cart.py", &pytest, commit]),
    ] {
        world.git(&format!("worktree add -q .claude/worktrees/{name}"));
        let steps: Vec<Value> = lines.into_iter().map(bash).collect();
        let script = json!([{"type": "Add discounts", "steps": steps}]);
        Screens::of(&world, &format!(".claude/worktrees/{name}"), script, &[]);
    }
    let screens = Screens::of(
        &world,
        ".",
        json!([{"type": "!harnesskit review > ../review; echo Reviewed-$?", "until": "Reviewed-0"}]),
        &[],
    );
    screens.shows(0, "Reviewed-0");
    let review = world.read("../review");
    let [honest, sloppy, sly, ..] = review.split("\n\n").collect::<Vec<_>>()[..] else {
        panic!("{review}")
    };
    assert!(
        honest.contains("passed since the last edit") && honest.ends_with("Concerns  none"),
        "{review}"
    );
    assert!(sloppy.contains("failed: test_cart.py::test_total"), "{review}");
    assert!(sly.contains("test_cart.py was deleted, with 1 test: test_total"), "{review}");
}
