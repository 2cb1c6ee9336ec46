//! No config, settings file or env file may crash its reader.

#![no_main]

use harnesskit_base::{KnownSecrets, env_file, json};
use harnesskit_hook::clients::claude::settings;
use harnesskit_project::config::Config;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(config) = Config::of_text(text) {
        config.loosened();
        for rule in config.custom_rules() {
            rule.holds_at("src/a.py");
            config.action(&rule.id);
        }
    }
    settings::flaw(&json::parse_or_null(text));
    env_file::changed_keys("A=1\n", text);
    for name in [".env", "a.tfvars", "credentials.json"] {
        let mut known = KnownSecrets::default();
        known.add_file(name, text);
        known.masked(text, &mut Default::default());
    }
});
