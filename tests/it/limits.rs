//! Input that is broken, huge or deep.

use serde_json::json;

use crate::support::World;

const FORCE: &str = "git push --force";

#[test]
fn unreadable_input_blocks_with_a_reason_and_needs_no_other_program() {
    let mut world = World::bare();
    world.path = String::new();
    for input in [
        "",
        "[]",
        "null",
        r#"{"tool_name":"Bash","tool_inp"#,
        r#"{"tool_name":"Bash","tool_input":{"command":7}}"#,
        r#"{"tool_name":"Write"}"#,
    ] {
        assert_eq!(
            world.pipe("guardrails", input.as_bytes()).says("could not check it").verdict(),
            "BLOCK",
            "{input}"
        );
    }
    assert_eq!(world.guard(FORCE).verdict(), "BLOCK");
}

#[test]
fn the_other_hooks_say_so_and_stop_nothing() {
    let world = World::bare();
    for binary in [
        "session-start",
        "session-log",
        "session-end",
        "post-edit-lint",
        "post-edit-typecheck",
        "pre-commit-test",
    ] {
        assert!(
            world.pipe(binary, b"{").ok().json()["systemMessage"]
                .as_str()
                .unwrap()
                .contains(binary)
        );
    }
}

#[test]
fn large_and_odd_but_harmless_input_passes() {
    let world = World::bare();
    let heredoc = format!(
        "cat > big.txt <<'EOF'\n{}EOF\n",
        "it's (a line of text, with rm -rf / in it\n".repeat(25_000)
    );
    world.guard(&heredoc).is_silent();
    world.guard(&heredoc.replace("'EOF'", "EOF")).is_silent();
    assert_eq!(world.guard(&format!("{heredoc}{FORCE}")).verdict(), "BLOCK");
    let write = json!({"tool_name": "Write", "tool_input": {"file_path": "big.ts", "content": "const a = 1;\n".repeat(800_000)}});
    world.hook("guardrails", &write).is_silent();
    world
        .pipe("guardrails", br#"{"tool_name":"Bash","tool_input":{"command":"echo \ud83d"}}"#)
        .is_silent();
    world
        .pipe(
            "guardrails",
            b"\xef\xbb\xbf{\"tool_name\":\"Bash\",\"tool_input\":{\"command\":\"echo \xff\"}}\r\n",
        )
        .is_silent();
    world
        .guard(
            "for i in {1..100000}; do for j in $(seq 9); do echo $i$j; done; done; f() { f; }; f",
        )
        .is_silent();
}

#[test]
fn nothing_hides_behind_depth_or_length() {
    let world = World::bare();
    let nested = |open: &str, close: &str, times| {
        format!("{}{FORCE}{}", open.repeat(times), close.repeat(times))
    };
    for command in [
        nested("echo $(", ")", 5000),
        nested("echo $(", ")", 150),
        nested("( ", " )", 5000),
        nested("{ ", "; }", 5000),
        nested("if true; then ", "; fi", 5000),
        nested("echo $((1+", "))", 40),
        nested("eval ", "", 5000),
        nested("env ", "", 5000),
        nested("! ", "", 100_000),
        nested("true && ", "", 10_000),
        nested("true; ", "", 200_000),
        nested("echo | ", "", 10_000),
        nested("a=$a$a.; ", "", 100),
        format!("echo {}; {FORCE}", "{a,b}".repeat(60)),
        format!("echo {}; {FORCE}", "x".repeat(3 << 20)),
    ] {
        let ran = world.guard(&command);
        assert!(
            matches!(ran.verdict(), "BLOCK" | "ASK") && !ran.out.contains("could not check"),
            "{}: {ran:?}",
            &command[..30]
        );
    }
}
