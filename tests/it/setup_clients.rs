//! `init --agent`, and what `uninstall`, `doctor`, `status` and the guard know of each client.

use serde_json::json;

use crate::support::World;

const ALL: &str = "--agent codex --agent Gemini --agent copilot,opencode";
const CODEX: &str = ".codex/hooks.json";
const GEMINI: &str = ".gemini/settings.json";
const FILES: [&str; 4] =
    [CODEX, GEMINI, ".github/hooks/harnesskit.json", ".opencode/plugins/harnesskit.js"];
const THEIRS: &str =
    r#"{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]}}"#;

#[test]
fn each_client_gets_its_hooks_and_the_users_own_stay() {
    let commented = "{\r\n  // mine\r\n  \"ui\": {}\r\n}";
    let world = World::with(&[(CODEX, THEIRS), (GEMINI, commented), ("AGENTS.md", "Mine.\n")]);
    insta::assert_snapshot!(
        world
            .cli(&format!("init {ALL}"))
            .ok()
            .out
            .lines()
            .filter(|line| !line.contains("backup/"))
            .collect::<Vec<_>>()
            .join("\n")
    );
    assert!(
        !world.has(".claude") && !world.has("CLAUDE.md") && !world.home.join(".codex").exists()
    );
    assert_eq!(world.read_json(CODEX)["hooks"]["Stop"][0]["hooks"][0]["command"], "true");
    assert!(world.read(GEMINI).contains("// mine"));
    assert_eq!(world.read("AGENTS.md").matches("harnesskit:start").count(), 1);
    assert_eq!(world.cli(&format!("init {ALL} --json")).ok().json()["changes"], json!([]));

    world.cli("uninstall --agent opencode --yes").ok();
    assert!(!world.has(".opencode") && world.read("AGENTS.md").contains("harnesskit:start"));
    world.cli("uninstall --yes").ok();
    assert_eq!(world.git("status --porcelain"), "?? .harnesskit/\n?? docs/\n?? progress/\n");
}

#[test]
fn a_teammate_without_receipts_can_uninstall() {
    let world = World::with(&[(CODEX, THEIRS)]);
    world.cli(&format!("init {ALL}")).ok();
    std::fs::remove_dir_all(world.home.join(".local/state")).unwrap();
    world.cli("uninstall --yes").ok();
    assert_eq!(FILES.map(|file| world.has(file)), [true, false, false, false]);
    assert!(!world.read(CODEX).contains("harnesskit"));
}

#[test]
fn instructions_are_written_once_and_hide_nothing() {
    let world = World::with(&[("AGENTS.md", "Mine.\n")]);
    std::os::unix::fs::symlink("AGENTS.md", world.root.join("CLAUDE.md")).unwrap();
    world.cli("init --agent claude --agent codex").ok();
    assert_eq!(world.read("AGENTS.md").matches("harnesskit:start").count(), 1);

    let world = World::with(&[("CLAUDE.md", "Mine.\n")]);
    world.cli("init --agent codex").ok();
    assert!(world.read("AGENTS.md").contains("are in `CLAUDE.md`"));
    // OpenCode reads that file only while there is no `AGENTS.md`.
    world.cli("init --agent opencode").ok().says("Codex gets no instructions");
    assert!(!world.has("AGENTS.md") && world.read("CLAUDE.md").contains("Rules:"));
    world.write("AGENTS.md", OLD_BLOCK);
    world.cli("doctor").says("keeps OpenCode from loading CLAUDE.md");
    world.cli("uninstall --yes").ok();
    assert_eq!((world.read("CLAUDE.md").as_str(), world.has("AGENTS.md")), ("Mine.\n", false));
}

#[test]
fn a_plain_init_points_to_the_clients_that_it_finds() {
    let world = World::with(&[(GEMINI, "{}")]);
    world.cli("init").ok().says("--agent gemini");
    assert_eq!(world.read(GEMINI), "{}");
    assert_eq!(world.cli("init --agent cursor").says("possible values").code, 2);
}

#[test]
fn the_local_and_user_scopes_leave_nothing_for_git() {
    for scope in ["local", "user"] {
        let world = World::with(&[("AGENTS.md", "Mine.\n")]);
        world.cli(&format!("init --scope {scope} {ALL}")).ok();
        assert_eq!(world.git("status --porcelain"), "");
        assert_eq!(
            world.home.join(".config/opencode/plugins/harnesskit.js").exists(),
            scope == "user"
        );
        world.cli(&format!("uninstall --scope {scope} --yes")).ok();
        assert!(
            !world.has(".codex") && !world.has("GEMINI.md") && !world.home.join(CODEX).exists()
        );
    }
    let world = World::with(&[(CODEX, THEIRS)]);
    assert_eq!(world.cli("init --scope local --agent codex").says("git tracks it").code, 1);
    assert_eq!(world.read(CODEX), THEIRS);
}

const RULES: &str = ".claude/rules/harnesskit.md";
const OLD_BLOCK: &str = "<!-- harnesskit:start -->\nOld.\n<!-- harnesskit:end -->\n";

#[test]
fn no_set_up_hides_an_agents_file_from_claude_code() {
    for file in ["AGENTS.md", ".claude/AGENTS.md", "api/AGENTS.md", "../AGENTS.md"] {
        for (scope, more, written) in [
            ("project", "", Some(RULES)),
            ("local", "", Some(".claude/rules/harnesskit.local.md")),
            ("user", "", None),
            ("project", "--minimal", None),
        ] {
            let world = World::with(&[]);
            world.write(file, "Mine.\n");
            let before = world.git("status --porcelain -uall");
            world.cli(&format!("init --scope {scope} {more}")).ok();
            assert!(!world.has("CLAUDE.md") && !world.has("CLAUDE.local.md"), "{file}, {scope}");
            assert!(written.is_none_or(|name| world.read(name).contains("Rules:")));
            assert!(scope == "project" || world.git("status --porcelain -uall") == before);
            world.cli(&format!("uninstall --scope {scope} --yes")).ok();
            assert!(!world.has(".claude/rules") && world.read(file) == "Mine.\n");
        }
    }
}

#[test]
fn doctor_names_a_hidden_agents_file_and_init_mends_it() {
    for (ours, init) in [
        ("CLAUDE.md", "init"),
        ("CLAUDE.md", "init --minimal"),
        ("CLAUDE.local.md", "init --scope local"),
        ("CLAUDE.local.md", "init"),
    ] {
        let world = World::with(&[]);
        world.cli(init).ok();
        world.write_all(&[("AGENTS.md", "Mine.\n"), (ours, OLD_BLOCK)]);
        let fault = format!("{ours} that `init` wrote keeps Claude Code from loading AGENTS.md");
        assert_eq!(world.cli("doctor").says(&fault).code, 1);
        world.cli(init).ok();
        assert!(!world.has("CLAUDE.md") && !world.has("CLAUDE.local.md"), "{ours}, {init}");
        world.cli("doctor").ok();
    }
}

#[test]
fn a_file_of_ours_that_the_user_has_added_to_imports_the_agents_file() {
    let added_to = format!("{OLD_BLOCK}Later.\n");
    let world = World::with(&[("AGENTS.md", "Mine.\n"), ("CLAUDE.md", &added_to)]);
    world.cli("doctor").says("from loading AGENTS.md");
    world.cli("init").ok();
    assert!(world.read("CLAUDE.md").contains("\n@AGENTS.md\n"));
    world.cli("doctor").ok();
    world.cli("uninstall --yes").ok();
    assert_eq!(world.read("CLAUDE.md"), "Later.\n");

    // Whoever had both files before has chosen that.
    let world = World::with(&[("AGENTS.md", "Mine.\n"), ("CLAUDE.md", "For Claude.\n")]);
    world.cli("init").ok();
    assert!(!world.read("CLAUDE.md").contains("AGENTS.md") && !world.has(RULES));
    world.cli("doctor").ok();
}

#[test]
fn claude_code_gets_the_block_once_where_the_agents_file_has_it() {
    for claudes in [None, Some("@AGENTS.md\n"), Some("See @./AGENTS.md first.\n")] {
        let world = World::with(&[("AGENTS.md", "Mine.\n")]);
        if let Some(text) = claudes {
            world.write("CLAUDE.md", text);
        }
        world.cli("init").ok();
        world.cli("init --agent codex").ok();
        let left = std::fs::read_to_string(world.root.join("CLAUDE.md")).ok();
        assert!(left.as_deref() == claudes && !world.has(RULES), "{left:?}");
        // Claude Code still needs it.
        world.cli("uninstall --agent codex --yes").ok();
        assert!(world.read("AGENTS.md").contains("Rules:"));
        world.cli("init").ok();
        assert_eq!(world.read("AGENTS.md"), "Mine.\n");
        assert!(world.read(if claudes.is_some() { "CLAUDE.md" } else { RULES }).contains("Rules:"));
    }
}

#[test]
fn a_file_in_a_subfolder_or_of_another_kind_is_not_hidden_either() {
    let fallback = (".codex/config.toml", "project_doc_fallback_filenames = ['.cursorrules']");
    for (files, client, unmade) in [
        (&[fallback, (".cursorrules", "Mine.\n")], "codex", "AGENTS.md"),
        (&[("api/CLAUDE.md", "Mine.\n"), ("a.txt", "")], "opencode", "AGENTS.md"),
        (&[("api/AGENTS.md", "Mine.\n"), (".gitignore", "AGENTS.md\n")], "claude", "CLAUDE.md"),
    ] {
        let world = World::with(files);
        world.cli(&format!("init --agent {client}")).ok();
        assert!(
            !world.has(unmade) && !world.shell("cat .cursorrules").out.contains("Rules:"),
            "{client}"
        );
    }
}
