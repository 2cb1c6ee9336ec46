//! No manifest, permission rule, hook or skill in a repository may crash detection or the audit.

#![no_main]

use harnesskit_audit::ledger::AuditLedger;
use harnesskit_audit::Audit;
use harnesskit_audit::Matcher;
use harnesskit_audit::PermissionRequest;
use harnesskit_project::{Project, detect};
use serde_json::json;

const FILES: [&str; 11] = [
    "package.json",
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "go.mod",
    "Gemfile",
    "pom.xml",
    "tsconfig.json",
    "CLAUDE.md",
    ".claude/commands/a.md",
    ".claude/settings.local.json",
];

libfuzzer_sys::fuzz_target!(|text: &str| {
    let root = std::env::temp_dir().join(format!("harnesskit-fuzz-{}", std::process::id()));
    std::fs::create_dir_all(root.join(".claude/commands")).unwrap();
    FILES.iter().for_each(|file| std::fs::write(root.join(file), text).unwrap());
    let rules = |line: &str| [line.to_owned(), format!("Bash({line})"), format!("Read({line})")];
    let rules: Vec<String> = text.lines().take(8).flat_map(rules).collect();
    let (allow, deny) = rules.split_at(rules.len() / 2);
    let hooks = json!({"Stop": [{"hooks": [{"type": "command", "command": text}]}]});
    let settings = json!({"permissions": {"allow": allow, "deny": deny}, "hooks": hooks});
    std::fs::write(root.join(".claude/settings.json"), settings.to_string()).unwrap();

    let project = Project::find(&root);
    detect::all(&project, &project.config(), &root);
    let ledger = AuditLedger::read(&project).unwrap();
    let audit = Audit::run(&project, &project.config(), ledger, &|_| None);
    let request = PermissionRequest { tool: "Bash".into(), subject: text.into() };
    Matcher::new(&audit.settings, &root).evaluate(&request);
});
