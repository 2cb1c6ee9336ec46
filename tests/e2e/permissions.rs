//! Holds `audit --explain` against what the client really does.

use serde_json::json;

use crate::client::{Session, bash};
use crate::support::World;

// A rule and a command. In each pair, `@` is a program of its own that does nothing.
const ALLOW: &[(&str, &str)] = &[
    ("@", "@"),
    ("@", "@ a"),
    ("@ *", "@"),
    ("@ *", "@x"),
    ("@*", "@x"),
    ("@:*", "@"),
    ("@:*", "@x"),
    ("@ a:*", "@ a:b"),
    ("@ a:*", "@  a b"),
    ("@ a", "@  a"),
    ("@ a *", "@  a  b"),
    ("@ * main", "@ push o main"),
    ("@ * main", "@ main"),
    ("@ * a *", "@ b a"),
    ("@:* push", "@ a push"),
    ("@ a*:*", "@ ab c"),
    ("@ a*:*", "@ a* c"),
    ("@ :*", "@ a"),
    ("@ :* ", "@ a"),
    (" @ a ", "@ a"),
    ("@ if=:*", "@ if=x"),
    ("@ a\\*", "@ ab"),
    ("@ \"a\\(b\\)\"", "@ \"a(b)\""),
    ("@ \"a(b)\"", "@ \"a(b)\""),
    ("@ a", "@ 'a'"),
    ("@ a:*", "@ 'a' b"),
    ("@ *", "timeout 5 @ a"),
    ("@ *", "nice -n 3 nohup @ a"),
    ("@ *", "time @"),
    ("@ *", "stdbuf -oL @"),
    ("@ *", "command @ a"),
    ("@ *", "echo a | xargs @"),
    ("@ *", "echo a | xargs -n1 @"),
    ("@ *", "env @"),
    ("@ *", "NODE_ENV=test @"),
    ("@ *", "FOO=1 @"),
    ("FOO=1 @ *", "FOO=1 @ a"),
    ("timeout 7 *", "timeout 7 @"),
    ("timeout 6 @", "timeout 6 @"),
    ("setsid @ *", "setsid @ a"),
    ("setsid @", "setsid @"),
    ("@ *", "@ a && @ b"),
    ("@ *", "@ a && @x"),
    ("@ a && @x", "@ a && @x"),
    ("@ * && @x", "@ a && @x"),
    ("@ *", "@ a | head -1"),
    ("@ *", "@ a 2>&1"),
    ("@ a", "@ a 2>&1"),
    ("@ a", "@ a > /dev/null"),
    ("@ *", "@ a > out.txt"),
    ("@ *", "@ $(@x)"),
    ("@ *", "@ $(@ b)"),
    ("@ *", "@ $(echo b)"),
    ("@ *", "(@ a)"),
    ("@ *", "@ a &"),
    ("@ *", "for i in 1; do @ a; done"),
    ("@ *", "./@ a"),
    ("@ *", "@ \"a;b\""),
    ("@ *", "@ a\n@ b"),
    ("@ *", "@ $HOME"),
    ("@ *", "@ *.md"),
    ("@ *", "@ <<'E'\na\nE"),
    ("@ *", "@ a # c"),
];
const DENY: &[(&str, &str)] = &[
    ("@ *", "@ a"),
    ("@ *", "true && @ a"),
    ("@ *", "FOO=1 @ a"),
    ("@ *", "env @ a"),
    ("@ *", "timeout 5 @ a"),
    ("@ *", "echo $(@ a)"),
    ("@ *", "sh -c \"@ a\""),
    ("@ *", "./@ a"),
    ("@ * | cat", "@ a | cat"),
    ("@ a | cat", "@ a | cat"),
    ("@ a | cat:*", "@ a | cat"),
    ("@ :* ", "@ a"),
    ("@ :*", "@ a"),
    ("@ if=:*", "@ if=x"),
    ("@ /*:*", "@ /x"),
    ("@ a", "@ 'a'"),
    ("command:@ *", "@ a"),
    ("@ *", "if true; then @ a; fi"),
    ("@ *", "setsid @ a"),
    ("@ *", "echo a | xargs -n1 @"),
    ("@ a", "@ a > /dev/null"),
    ("@ * | cat", "true && @ a | cat"),
    ("@ * | cat", "@ a|cat"),
    ("@ a", "@  a"),
    ("@ *", "eval @ a"),
];

fn compare(list: &str, pairs: &[(&str, &str)]) {
    let mut world = World::bare();
    world.path = format!("{}:{}", world.root.display(), world.path);
    let (mut rules, mut commands) = (Vec::new(), Vec::new());
    for (at, (rule, command)) in pairs.iter().enumerate() {
        let name = format!("p{at}q");
        [&name, &format!("{name}x")].iter().for_each(|program| world.script(program, ""));
        rules.push(format!("Bash({})", rule.replace('@', &name)));
        commands.push(command.replace('@', &name));
    }
    let mut permissions = json!({"allow": ["Bash"]});
    permissions[list] = json!(rules);
    world.write("../../.claude/settings.json", json!({"permissions": permissions}).to_string());
    let session =
        Session::by_the_rules(&world, &commands.iter().map(|it| bash(it)).collect::<Vec<_>>());
    let differs = |(at, command): &(usize, &String)| {
        let (call, quoted) = (&session.0["calls"][at], shlex::try_quote(command).unwrap());
        let real = match call["text"].as_str().unwrap() {
            _ if call["is_error"] == false => "allow",
            text if text.contains("has been denied") => "deny",
            text if text.contains("haven't granted") && list == "ask" => "ask",
            _ => "prompt",
        };
        world.cli(&format!("audit --json --explain {quoted}")).ok().json()["decision"] != real
    };
    let wrong: Vec<_> =
        commands.iter().enumerate().filter(differs).map(|(at, _)| pairs[at]).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn allow_rules() {
    compare("allow", ALLOW);
}

#[test]
fn deny_rules() {
    compare("deny", DENY);
}

#[test]
fn ask_rules() {
    compare("ask", &DENY[..3]);
}
