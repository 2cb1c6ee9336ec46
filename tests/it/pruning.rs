//! `audit --prune` on random settings.

use harnesskit_audit::{Matcher, PermissionRequest, Settings};
use harnesskit_project::Project;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Value, json};

use crate::audit::{LOCAL, SHARED};
use crate::support::World;

#[test]
fn pruning_allows_nothing_new_and_leaves_every_other_byte() {
    const COMMANDS: &[&str] = &[
        "git",
        "git status",
        "git push",
        "git push -f",
        "make",
        "make a",
        "make a b",
        "kill 4091",
        "done",
        "node a.js",
        "KEY=abc make",
        "make \"a (b) c\"",
        "makefile",
    ];
    let rule = (prop::sample::select(COMMANDS), prop::sample::select(&["", ":*", " *", "*"][..]))
        .prop_map(|(command, end)| format!("Bash({command}{end})"));
    let rules = |most| prop::collection::vec(rule.clone(), 0..most);
    let layout = prop::sample::select(&[("", ", "), ("\n  ", ",\n  "), ("\r\n\t", " ,\r\n\t")][..]);
    let config = Config {
        cases: 100,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    };
    let test = |([allow, ask, deny, shared], (start, between)): (
        [Vec<String>; 4],
        (&str, &str),
    )| {
        let world = World::bare();
        let file = |allow: &[Value]| {
            let items = allow.iter().map(Value::to_string).collect::<Vec<_>>().join(between);
            let list =
                if allow.is_empty() { "[]".into() } else { format!("[{start}{items}{start}]") };
            format!(
                "\u{feff}{{ \"z\":1.50,\"permissions\" : {{\"deny\":{}, \"allow\":{list},\n\"ask\":{}}},\"a\":\"\\u00e9\"}}",
                json!(deny),
                json!(ask)
            )
        };
        world.write(LOCAL, file(json!(allow).as_array().unwrap()));
        world.write(SHARED, json!({"permissions": {"allow": shared}}).to_string());
        let decisions = || {
            let mut settings = Settings::load(&Project::find(&world.root));
            settings.entries.retain(|it| settings.sources[it.source].path.starts_with(&world.root));
            let matcher = Matcher::new(&settings, &world.root);
            let calls = COMMANDS
                .iter()
                .flat_map(|it| [(*it).to_owned(), format!("{it} x"), format!("{it} && make")]);
            calls
                .map(|subject| {
                    matcher
                        .evaluate(&PermissionRequest { tool: "Bash".into(), subject })
                        .verdict
                        .name()
                })
                .collect::<Vec<_>>()
        };
        let before = decisions();
        world.cli("audit --prune --yes").ok();
        prop_assert!(
            before
                .iter()
                .zip(decisions())
                .all(|(was, is)| *was == is || (*was, is) == ("allow", "prompt"))
        );
        let left = world.read_json(LOCAL)["permissions"]["allow"].as_array().unwrap().clone();
        let mut rest = allow.iter();
        prop_assert!(left.iter().all(|kept| rest.any(|it| kept == it)));
        prop_assert_eq!(world.read(LOCAL), file(&left));
        Ok(())
    };
    TestRunner::new(config)
        .run(&([rules(12), rules(2), rules(2), rules(4)], layout), test)
        .unwrap();
}
