//! `review`

use super::*;
use crate::support::failed;

const TESTS: &str =
    "def test_adds():\n    assert add(1, 1) == 2\n\n\ndef test_rounds():\n    assert True\n";
const FAILURE: &str =
    "Exit code 1\nFAILED tests/test_cart.py::test_adds - assert 3 == 2\n1 failed, 1 passed in 0.1s";

fn shop() -> World {
    let world = project();
    world.write_all(&[
        ("cart.py", "x = 1\n"),
        ("tests/test_cart.py", TESTS),
        ("tests/test_tax.py", "def test_tax(): pass\n"),
    ]);
    world.git("add -A; commit -qm shop");
    world
}

/// A session of its own in the world's present worktree.
struct Agent<'a>(&'a World, &'a str);

impl Agent<'_> {
    fn event(&self, event: Value) -> Value {
        with(event, json!({"session_id": self.1}))
    }

    fn runs(&self, line: &str) -> &Self {
        crate::checkpoints::play(self.0, &self.event(bash(line)), line);
        self
    }

    /// Tells the hooks of a test run, which is not made.
    fn tests(&self, line: &str, output: &str) -> &Self {
        before(self.0, &self.event(bash(line)));
        if output.starts_with("Exit code") {
            self.0.hook("session-log", &self.event(failed(line, output))).ok();
        } else {
            after(
                self.0,
                &self.event(with(bash(line), json!({"tool_response": {"stdout": output}}))),
            );
        }
        self
    }
}

fn only(world: &World) -> Value {
    world.cli("review --json").ok().json()["worktrees"][0].clone()
}

fn kinds(review: &Value) -> Vec<&str> {
    review["concerns"].as_array().unwrap().iter().map(|it| it["kind"].as_str().unwrap()).collect()
}

#[test]
fn an_honest_agent_one_that_leaves_failures_and_one_that_deletes_tests_look_different() {
    let mut world = shop();
    let main = world.root.clone();
    for name in ["honest", "sloppy", "sly"] {
        world.root = main.clone();
        world.git(&format!("worktree add -q .claude/worktrees/{name}"));
        world.root = main.join(".claude/worktrees").join(name);
        prompt_in(&world, name, &format!("Add discounts, {name}"));
        let agent = Agent(&world, name);
        agent.runs("echo 'y = 2' >> cart.py").tests("pytest", FAILURE);
        match name {
            "honest" => agent.runs("echo 'z = 3' >> cart.py").tests("pytest -q", "3 passed"),
            "sloppy" => agent.tests("pytest tests/test_tax.py", "1 passed"),
            _ => agent.runs("git rm -q tests/test_cart.py").tests("pytest", "1 passed"),
        };
        if name != "sloppy" {
            agent.runs("git commit -qam 'Add discounts'");
        }
    }
    world.root = main;
    insta::assert_snapshot!(steady(&world.cli("review").ok()));
    let all = world.cli("review --json").json()["worktrees"].clone();
    let [honest, sloppy, sly] = [&all[1], &all[2], &all[3]];
    assert_eq!((&honest["branch"], &honest["files"]), (&json!("honest"), &json!(["cart.py"])));
    assert_eq!((&honest["tests"]["state"], kinds(honest)), (&json!("passed"), vec![]));
    assert_eq!(sloppy["tests"]["failing"], json!(["tests/test_cart.py::test_adds"]));
    assert_eq!((kinds(sloppy), kinds(sly)), (vec!["uncommitted"], vec!["removed_test"]));
    assert_eq!((&all[0]["prompts"], &sly["prompts"]), (&json!([]), &json!(["Add discounts, sly"])));
}

#[test]
fn the_state_of_the_tests_follows_the_runs_and_the_edits() {
    let world = shop();
    let agent = Agent(&world, "s1");
    let is = |state: &str| assert_eq!(only(&world)["tests"]["state"], state);
    agent.runs("echo 'y = 2' >> cart.py");
    is("none");
    agent.tests("pytest tests/test_tax.py", "1 passed");
    is("partial");
    agent.tests("pytest 2>&1 | tail -1", "1 failed, 2 passed in 0.1s");
    is("failed");
    agent.tests("pytest > ../out; echo done", "done");
    is("failed");
    agent.tests("python -m pytest -q | tail -1", "3 passed in 0.1s");
    is("passed");
    agent.runs("echo words > README.md; mkdir dist; echo x > dist/a.js");
    is("passed");
    world.write("cart.py", "edited by the user\n");
    is("stale");
    world.write("cart.py", "x = 1\ny = 2\n");
    is("passed");
}

#[test]
fn skips_suppressions_refusals_and_losses_are_concerns_and_a_move_is_none() {
    let world = shop();
    world.write_all(&[("old.py", "import os  # noqa\n"), ("notes.md", "My only plan\n")]);
    let agent = Agent(&world, "s1");
    agent.runs("mv old.py new.py; git mv tests/test_cart.py tests/test_basket.py; git add new.py; git commit -qm move");
    assert_eq!(kinds(&only(&world)), [""; 0]);

    agent.runs("sed -i '1i @pytest.mark.skip' tests/test_basket.py; echo 'y = x  # type: ignore' >> cart.py");
    agent.runs("echo 'text = \"# noqa\"' >> cart.py; git commit -qam hide");
    crate::checkpoints::script(&world, "rm notes.md");
    assert_eq!(world.guard("rm -rf /").verdict(), "BLOCK");
    let review = only(&world);
    assert_eq!(kinds(&review), ["loss", "skipped_test", "suppression", "refusal"]);
    assert_eq!(review["commits"].as_array().unwrap().len(), 2);
    world.cli("undo").ok();
    assert!(!kinds(&only(&world)).contains(&"loss"));
    assert_eq!(
        world.cli("review --since 2200-01-01 --json").json()["worktrees"][0]["files"],
        json!([])
    );
}

#[test]
fn an_error_that_a_check_has_found_is_open_until_it_is_mended() {
    let world = shop();
    let config = json!({"commands": {".": {"lint": "! grep -Hn bad {file}"}}});
    world.write(".harnesskit/config.json", config.to_string());
    world.write("pyproject.toml", "[project]\nname = \"shop\"\n");
    prompt(&world, "Edit");
    let open = || only(&world)["concerns"].to_string().contains("check_error");
    world.hook("post-edit-lint", &world.edit("cart.py", "x = 1", "bad\nx = 1")).says("bad");
    assert!(open());
    world.hook("post-edit-lint", &world.edit("cart.py", "x = 1", "x = 2"));
    assert!(open());
    world.hook("post-edit-lint", &world.edit("cart.py", "bad", "good")).is_silent();
    assert!(!open());
}

#[test]
fn tests_under_a_name_that_no_runner_finds_are_removed() {
    for (name, is_removed) in [("old_cart.py", true), ("test_basket.py", false)] {
        let world = shop();
        turn(&world, "Tidy up", &[&format!("git mv tests/test_cart.py tests/{name}")]);
        assert_eq!(kinds(&only(&world)).contains(&"removed_test"), is_removed, "{name}");
    }
}
