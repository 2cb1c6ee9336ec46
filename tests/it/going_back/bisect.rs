//! `bisect`

use std::process::{Child, Stdio};

use super::*;

/// Three turns, of which the second has broken `check.sh` with its second call.
fn broken() -> World {
    let world = project();
    world.write("check.sh", "mkdir -p dist; echo run >> dist/runs; grep -q two page.txt || { echo 'no two'; exit 1; }\n");
    turn(&world, "Add a cart", &["echo cart > cart.js"]);
    turn(
        &world,
        "Use digits",
        &["sed -i s/one/1/ page.txt", "sed -i s/two/2/ page.txt", "git commit -qam digits"],
    );
    turn(&world, "Make it dark", &["echo dark > style.css; echo A=1 > .env"]);
    world
}

fn without_output(world: &World) -> Vec<(std::path::PathBuf, (u32, Vec<u8>))> {
    tree(world).into_iter().filter(|(path, _)| !path.starts_with("dist")).collect()
}

/// A bisect whose command waits for ever once it sees an earlier version.
fn stuck(world: &World) -> Child {
    let line = "test -e .env || exit 3; grep -q dark style.css && exit 1; echo $$ > ../waiting; exec sleep 600";
    let mut command = world.command(world.bin.join("harnesskit"));
    command.args(["bisect", "--", "sh", "-c", line]).stdout(Stdio::null()).stderr(Stdio::null());
    let child = command.spawn().unwrap();
    world
        .shell("for i in $(seq 1200); do test -s ../waiting && exit; sleep 0.05; done; exit 1")
        .ok();
    assert_eq!(world.read("style.css"), "light\n");
    child
}

fn kill(world: &World, mut bisect: Child) {
    bisect.kill().unwrap();
    bisect.wait().unwrap();
    world.shell("kill $(cat ../waiting); rm ../waiting").ok();
}

#[test]
fn it_names_the_call_and_the_prompt_and_puts_all_back() {
    let world = broken();
    let (wanted, listed) = (without_output(&world), turns(&world));
    insta::assert_snapshot!(steady(&world.cli("bisect -- sh check.sh").ok()));
    assert_eq!((without_output(&world), world.read("dist/runs").lines().count()), (wanted, 4));

    let found = world.cli("bisect --json -- sh check.sh").ok().json();
    assert_eq!(
        (&found["firstBad"], &found["failedBefore"]),
        (&listed[1]["steps"][1]["id"], &json!(false))
    );
    world.cli("timeline --path page.txt").never_says("bisect");
    world.cli("undo --list --path page.txt").never_says("bisect");
    world.cli(&format!("undo {}", found["firstBad"].as_str().unwrap())).ok();
    world.cli("bisect -- sh check.sh").ok().says("passes now");
}

#[test]
fn it_says_when_the_command_failed_before() {
    let world = broken();
    let answer = |options: &str, command: &str| {
        let found = world.cli(&format!("bisect --json {options} -- {command}")).ok().json();
        (found["firstBad"].is_null(), found["failedBefore"] == true)
    };
    assert_eq!(answer("", "false"), (true, true));
    let [first, second] = [0, 1].map(|at| format!("--good {}", id_of(&turns(&world)[at])));
    assert_eq!(
        [answer(&first, "sh check.sh"), answer(&second, "sh check.sh")],
        [(false, false), (true, true)]
    );
    assert_eq!(world.cli("bisect -- 'no such && program'").says("sh -c").code, 1);
}

#[test]
fn the_users_own_edit_can_be_the_cause_and_what_the_command_writes_goes_again() {
    let world = broken();
    world.write("style.css", "mine\n");
    let wanted = tree(&world);
    let line = "echo x >> page.txt; echo x > report.txt; ! grep -q mine style.css";
    let ran = world.cli(&format!("bisect -- sh -c '{line}'")).ok().says("(changed between calls)");
    ran.says("What was written to page.txt, report.txt meanwhile");
    assert_eq!(tree(&world), wanted);
    world.cli("undo --list --path report.txt").says("2 bytes");
}

#[test]
fn it_waits_for_no_call_but_its_own_and_is_judged_by_its_command() {
    let world = broken();
    let other = with(bash("make"), json!({"session_id": "s2"}));
    before(&world, &other);
    assert_eq!(world.cli("bisect -- true").says("another session's call is open").code, 1);
    after(&world, &other);
    call(&world, "harnesskit bisect -- sh check.sh > ../said").is_silent();
    assert!(world.read("../said").contains("Use digits"));

    world.write(".harnesskit/config.json", "{}");
    for options in ["", "--json --good 3fa1"] {
        let judged =
            world.guard(&format!("harnesskit bisect {options} -- git push --force origin main"));
        assert_eq!(judged.says("git_push_force").verdict(), "BLOCK");
    }
}

#[test]
fn nothing_else_writes_while_it_runs_and_a_signal_brings_the_files_back() {
    for signal in ["INT", "TERM"] {
        let world = broken();
        let wanted = tree(&world);
        let mut bisect = stuck(&world);
        assert_eq!(world.guard("touch x").says("bisect").verdict(), "BLOCK");
        assert_eq!(world.guard("cat page.txt").verdict(), "PASS");
        for command in ["undo --to 1h --yes", "bisect -- true"] {
            assert_eq!(world.cli(command).says("is trying earlier versions").code, 1);
        }
        world.shell(&format!("kill -{signal} {}", bisect.id())).ok();
        assert_eq!((bisect.wait().unwrap().code(), tree(&world)), (Some(130), wanted));
        assert_eq!(world.guard("touch x").verdict(), "PASS");
    }
}

#[test]
fn after_a_kill_the_next_hook_or_command_puts_the_files_back() {
    let world = broken();
    let wanted = tree(&world);
    let next: [&dyn Fn() -> Ran; 3] =
        [&|| world.guard("cat page.txt"), &|| prompt(&world, "Go on"), &|| world.cli("status")];
    for next in next {
        kill(&world, stuck(&world));
        world.hook("session-end", &stop()).ok();
        next().ok().says("a bisect was killed").says("Your files are back");
        assert_eq!(tree(&world), wanted);
        next().never_says("bisect");
    }
    assert_eq!(world.cli("redo").code, 1);
}

#[test]
fn an_edit_after_a_kill_is_not_overwritten() {
    let world = broken();
    kill(&world, stuck(&world));
    world.write_all(&[("style.css", "mine\n"), ("notes.md", "mine\n")]);
    let said = world.cli("status").says("Not all is back").err;
    assert_eq!([world.read("style.css"), world.read("notes.md")], ["mine\n", "mine\n"]);
    world.shell(said.split('`').nth(1).unwrap()).ok();
    assert_eq!(world.read("style.css"), "dark\n");
}

#[test]
fn a_check_that_is_younger_than_the_fault_finds_it_and_the_present_folder_stays() {
    let world = broken();
    turn(&world, "Show the bug", &["mkdir bug; echo 'grep -q two ../page.txt' > bug/repro.sh"]);
    let ran = world.shell("cd bug && harnesskit bisect -- sh repro.sh 2>&1 && ls").ok();
    let ran = ran.says("with the present bug/repro.sh").says("sed -i s/two/2/ page.txt\n");
    assert!(ran.out.ends_with("\nrepro.sh\n"));
}
