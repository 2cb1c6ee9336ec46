use harnesskit_hook::Call;
use harnesskit_project::config::Config;
use harnesskit_shell::Start;

use crate::fake::{FakeFacts, HOME, ROOT};
use crate::guard::Guard;

/// The rules that match a line on a Mac, and the files that are saved before it.
fn judge(line: &str) -> (Vec<String>, Vec<String>) {
    let mut facts = FakeFacts::new();
    for file in [
        ".env",
        "my work/a.md",
        "notes/a.md",
        "notes/b.md",
        "notes/tpl/a.md",
        "tpl/a.md",
        "todo.md",
    ] {
        facts.file(file, "text\n");
    }
    facts.worktree(".", "feature", &["!! .env", "?? my work/", "?? notes/", "?? todo.md"]);
    let config = Config::of_text(r#"{"preset": "beginner"}"#).unwrap();
    let start = Start::new(ROOT.into(), Some(ROOT.into()), |name| match name {
        "SHELL" => Some("/bin/zsh".into()),
        _ => (name == "HOME").then(|| HOME.into()),
    });
    let guard = Guard::new(&facts, &config, &start).predicting();
    let verdict = guard.judge_call(&Call::shell(line));
    let files = verdict.prediction.paths.keys().filter(|path| path.extension().is_some());
    let files = files.map(|path| path.strip_prefix(ROOT).unwrap().display().to_string());
    (verdict.rules().into_iter().map(str::to_owned).collect(), files.collect())
}

#[test]
fn what_bsd_commands_and_zsh_overwrite_is_saved() {
    for (line, saved) in [
        ("cp -R tpl/ notes", &["notes/a.md", "notes/tpl/a.md"][..]),
        ("cp -R tpl notes", &["notes/tpl/a.md"]),
        ("gcp -R tpl/ notes", &["notes/tpl/a.md"]),
        ("ditto tpl notes", &["notes/a.md"]),
        ("ditto --arch arm64 tpl/a.md notes", &["notes/a.md"]),
        ("sed -i '' s/a/b/ todo.md", &["todo.md"]),
        ("sed -I '' -e s/a/b/ todo.md", &["todo.md"]),
        ("sed -i .bak s/a/b/ todo.md", &["todo.md"]),
        ("rm -P todo.md", &["todo.md"]),
        ("echo tpl/a.md | xargs -J % cp % notes", &["notes/a.md"]),
        ("echo x >! todo.md", &["todo.md"]),
        ("d='my work/a.md'; cp tpl/a.md $d", &["my work/a.md"]),
    ] {
        assert_eq!(judge(line).1, saved, "{line}");
    }
}

#[test]
fn the_rules_see_what_zsh_runs() {
    assert_eq!(judge("d='my work'; rm -rf $d").0, ["unsaved_delete"]);
    assert_eq!(judge("< .env").0, ["secret_read"]);
    assert_eq!(judge("=git push -f").0, ["git_push_force"]);
    assert_eq!(judge("repeat 2 git push -f").0, ["git_push_force"]);
    for line in ["for f (a b) echo $f", "trash build todo.md", "print -l **/*.md(.om[1])"] {
        assert_eq!(judge(line), (vec![], vec![]), "{line}");
    }
}
