//! `HARNESSKIT_LOG=debug`, and the state that hooks share.

use serde_json::json;

use crate::support::{World, bash, run};

const STATE: &str = "../../.local/state/harnesskit";

#[test]
fn the_debug_log_says_why_and_holds_no_secret() {
    let world = World::configured(json!({"overrides": {"guardrails": {"sudo": "ASK"}}}));
    let line = "API_KEY=PRIVATE sudo deploy --token PRIVATE";
    let quiet = world.guard(line);
    assert!(!world.has(&format!("{STATE}/debug.log")));

    let mut guard = world.command(world.bin.join("guardrails"));
    let logged = run(guard.env("HARNESSKIT_LOG", "debug"), bash(line).to_string().as_bytes());
    assert_eq!((logged.out, logged.err), (quiet.out, quiet.err));
    let log = world.read(&format!("{STATE}/debug.log"));
    for reason in ["guardrails[", "PreToolUse", "sudo is ASK by", "config.json", "exit code 0"] {
        assert!(log.contains(reason), "no {reason:?} in {log}");
    }
    assert!(!log.contains("PRIVATE"), "{log}");
}

#[test]
fn nothing_is_changed_without_its_lock() {
    let world = World::configured(json!({}));
    world.cli("feature add First").ok();
    let own = harnesskit_base::files::safe_name(world.root.to_str().unwrap());
    let held =
        std::fs::File::open(world.root.join(format!("{STATE}/{own}/features.lock"))).unwrap();
    held.lock().unwrap();
    assert_eq!(world.cli("feature add Second").says("holds its lock").code, 1);
    world.cli("feature").says("First").never_says("Second");
}
