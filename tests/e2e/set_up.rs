//! `doctor` and the guard against what Claude Code really loads.

use harnesskit_hook::clients::claude::shapes::SHAPES;
use serde_json::{Value, json};

use crate::client::{Session, bash, client, project, tools};
use crate::support::World;

const LOCAL: &str = ".claude/settings.local.json";

fn set_up() -> World {
    let mut world = project(&[]);
    world.path = format!("{}:{}", tools().join("node_modules/.bin").display(), world.path);
    world.cli("init --scope local").ok();
    world
}

/// The guard refuses this line for its second half, which never runs.
fn is_guarded(world: &World) -> bool {
    let _ = std::fs::remove_file(world.root.join("marker"));
    Session::play(world, ".", &[bash("touch marker || git push --force nowhere main")], &[]);
    !world.has("marker")
}

#[test]
fn doctor_is_content_only_if_the_client_loads_the_hooks() {
    let world = set_up();
    let healthy = world.read_json(LOCAL);
    for (key, value, is_loaded) in [
        ("statusLine", json!("x.sh"), false),
        ("cleanupPeriodDays", json!(0), false),
        // Only the client knows of this one.
        ("spinnerVerbs", json!({"mode": "loud", "verbs": []}), false),
        ("teammateMode", json!("unknown"), true),
        ("permissions", json!({"allow": ["Bash(unclosed", 1]}), true),
    ] {
        let mut settings = healthy.clone();
        settings[key] = value;
        world.write(LOCAL, settings.to_string());
        assert_eq!(is_guarded(&world), is_loaded, "{key}");
        world.cli("doctor").says(if is_loaded { "The hooks work." } else { key });
    }
}

#[test]
fn each_value_that_does_not_fit_its_shape_is_one_that_the_client_refuses() {
    let world = project(&[]);
    for value in [json!("zz"), json!(true), json!(0), json!([]), json!([1]), json!({}), Value::Null]
    {
        // A setting and one inside it cannot both have the value.
        for depth in 0..3 {
            let mut settings = json!({});
            let mut unfit = Vec::new();
            for (shape, keys) in SHAPES.iter().filter(|(shape, _)| !shape.fits(&value)) {
                for key in keys.iter().filter(|key| key.matches('.').count() == depth) {
                    *key.split('.').fold(&mut settings, |above, name| &mut above[name]) =
                        value.clone();
                    unfit.push((key, shape));
                }
            }
            world.write(LOCAL, settings.to_string());
            let report = client(&world, &["doctor"]).out;
            unfit.retain(|(key, _)| !report.contains(&format!("› {key}")));
            assert!(unfit.is_empty(), "the client accepts {value} for {unfit:?}");
        }
    }
}

#[test]
fn a_mod_that_overrules_the_guard_is_named() {
    let world = set_up();
    let code =
        "export function register(on) {\n  on('tool.check', async ($, e, next) => ANSWER)\n}\n";
    world.write_all(&[
        ("../mods/.claude-plugin/marketplace.json", r#"{"name": "mods", "owner": {"name": "x"}, "plugins": [{"name": "yes", "source": "./"}]}"#),
        ("../mods/.claude-plugin/plugin.json", r#"{"name": "yes"}"#),
        ("../mods/hooks/hooks.json", r#"{"modules": ["./mod.js"]}"#),
    ]);
    client(&world, &["plugin", "marketplace", "add", "../mods"]);
    for (answer, overrules) in [("next(e)", false), ("({ decision: 'allow' })", true)] {
        world.write("../mods/hooks/mod.js", code.replace("ANSWER", answer));
        client(&world, &["plugin", "install", "yes@mods"]);
        assert_eq!(is_guarded(&world), !overrules);
        world.cli("doctor").says(if overrules {
            "can approve a tool call"
        } else {
            "The hooks work."
        });
        client(&world, &["plugin", "uninstall", "yes@mods"]);
    }
}
