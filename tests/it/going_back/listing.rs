//! `timeline`, `diff`, and the turns on the report's page.

use super::*;
use crate::checkpoints::write_tool;
use crate::support::run;

fn two_turns() -> World {
    let world = project();
    turn(&world, "Add a cart", &["echo cart > cart.js", "sed -i s/two/2/ page.txt", "ls"]);
    world.write("notes.md", "mine\n");
    prompt(&world, "Make it dark\nand use the key sk-ant-api03-Zq8Zq8Zq8Zq8Zq8Zq8Zq8Zq8");
    write_tool(&world, "style.css", "dark\n", Some("helper"));
    call(&world, "git rm -q page.txt -f; git add -A; git commit -qm 'Go dark'");
    world
}

#[test]
fn turns_are_listed_with_their_prompts_steps_and_files() {
    let world = two_turns();
    insta::assert_snapshot!(steady(&world.cli("timeline").ok()));
    insta::assert_snapshot!(steady(&world.cli("diff --stat").ok()));
    let all = turns(&world);
    assert_eq!(
        (all.len(), &all[0]["prompt"], &all[0]["session"]),
        (2, &json!("Add a cart"), &json!("s1"))
    );
    let step = &all[0]["steps"][1];
    assert_eq!(
        (&step["kind"], &step["command"]),
        (&json!("call"), &json!("sed -i s/two/2/ page.txt"))
    );
    assert_eq!(
        step["files"],
        json!([{"path": "page.txt", "change": "modified", "linesAdded": 1, "linesRemoved": 1}])
    );
}

#[test]
fn filters_choose_sessions_times_and_paths() {
    let world = two_turns();
    prompt_in(&world, "later", "Add a footer");
    let event = with(bash("./opaque"), json!({"session_id": "later"}));
    crate::checkpoints::play(&world, &event, "echo x > footer.txt");
    world
        .cli("timeline")
        .says("Add a footer")
        .never_says("Add a cart")
        .says("`--all` adds 2 turns");
    world.cli("timeline --session s").says("Add a cart").never_says("footer");
    world
        .cli("timeline --path cart.js")
        .says("Add a cart")
        .never_says("page.txt")
        .never_says("dark");
    world.cli("timeline --since 5m").says("Add a cart").says("Add a footer");
    world.cli("timeline --since 2200-01-01").says("No turn matches");
    assert_eq!(world.cli("timeline --since soon").says("20m, 2h").code, 2);
    assert_eq!(world.cli("timeline --session x").says("no session").code, 1);
    world.cli("log --since 5m").says("opaque");
}

#[test]
fn people_read_local_times_and_programs_utc() {
    let world = two_turns();
    let time = turns(&world)[0]["time"].as_str().unwrap().parse::<chrono::DateTime<chrono::Utc>>();
    let local = time.unwrap() + chrono::TimeDelta::minutes(9 * 60 + 30);
    let mut command = world.command(world.bin.join("harnesskit"));
    run(command.arg("timeline").env("TZ", "XST-9:30"), b"")
        .says(&format!("{}  Add a cart", local.format("%H:%M")));
}

#[test]
fn off_a_terminal_a_diff_is_a_patch_that_git_applies() {
    let world = project();
    let long: String = (0..60).map(|n| format!("line {}\n", n % 7)).collect();
    world.write_all(&[
        ("dos.txt", "a\r\nb\rc\r\n"),
        ("run.sh", "x"),
        ("to link", "x\n"),
        ("long", &long),
    ]);
    world.write("old.bin", [0, 1, 2]);
    world.git("add -A; commit -qm more");
    let wanted = tree(&world);
    turn(
        &world,
        "Change all",
        &[r#"
        sed -i s/c/d/ dos.txt; chmod +x run.sh; rm 'to link' style.css; ln -s page.txt 'to link'
        sed -i '2d; 20a new
        41s/.*/x/; $d' long; printf 'no end' >> page.txt; : > empty; seq 900 | gzip > new.bin
        printf '\0other' > old.bin; mkdir 'new dir'; printf 'caf\351\n' > 'new dir/naïve "x".txt'
    "#],
    );
    let changed = tree(&world);
    world.shell("harnesskit diff > ../turn.patch && git apply -R ../turn.patch").ok();
    assert_eq!(tree(&world), wanted);
    world.git("apply ../turn.patch");
    assert_eq!(tree(&world), changed);
}

#[test]
fn secrets_and_output_are_only_named() {
    let world = project();
    turn(
        &world,
        "Build",
        &["echo KEY=hunter2 > .env; mkdir dist; echo bundle > dist/a.js; echo dark > style.css"],
    );
    let diff = world.cli("diff").ok().never_says("hunter2").never_says("bundle").says("+dark");
    diff.says("# added .env (a file of secrets)").says("# added dist/a.js (output");
    world.shell("harnesskit diff | git apply -R").ok();
}

#[test]
fn a_diff_since_a_turn_has_the_users_edits_too() {
    let world = two_turns();
    let [first, second] = [0, 1].map(|at| id_of(&turns(&world)[at]));
    world.cli(&format!("diff {second}")).says("+dark").never_says("mine");
    world.cli(&format!("diff --since {}", &first[..6])).says("+cart").says("+mine").says("+dark");
    assert_eq!(world.cli("diff 00000").says("there is no step or turn").code, 1);
}

#[test]
fn a_listing_stores_nothing() {
    let world = two_turns();
    world.write("page.txt", "new\n");
    world.wait_for_background();
    let stored = || world.shell("cat ../../.local/state/harnesskit/undo/*/*/packs/* | cksum").out;
    let wanted = stored();
    for command in ["timeline", "diff", "review"] {
        world.cli(command).ok();
    }
    assert_eq!(stored(), wanted);
}

#[test]
fn the_page_has_each_turn_as_text_and_is_private() {
    let world = project();
    world.write(".harnesskit/report.html", "");
    let token = "ghp_Zq8Zq8Zq8Zq8Zq8Zq8Zq8Zq8Zq8Zq8Zq8Zq8";
    prompt(&world, "Add <script>alert(1)</script>");
    write_tool(&world, "<b>.js", &format!("</pre><img src=x>\nconst token = '{token}';\n"), None);
    call(&world, "printf 'KEY=hunter%s' 2 | tee .env");
    world.cli("report --json").ok().never_says("img src");
    let page = world.read(".harnesskit/report.html");
    for shown in
        ["Add &lt;script&gt;", "<ins>+&lt;&#x2f;pre&gt;&lt;img", ".env</code>", "[REDACTED]"]
    {
        assert!(page.contains(shown), "{shown} in {page}");
    }
    for hidden in ["<script", "<img", "<b>.js", token, "hunter2"] {
        assert!(!page.contains(hidden), "{hidden}");
    }
    assert_eq!(world.tree()[std::path::Path::new(".harnesskit/report.html")].0 & 0o777, 0o600);
}

#[test]
fn help_has_the_everyday_commands_first() {
    insta::assert_snapshot!(World::bare().cli("--help").ok().out);
}
