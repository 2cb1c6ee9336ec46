//! Edits that skip or remove a test.

use std::path::{Path, PathBuf};

use harnesskit_effects::line::Step;
use harnesskit_effects::paths::names;
use harnesskit_effects::{Access, FileEffect, Site};
use harnesskit_hook::Edit;
use harnesskit_project::config::Action;
use harnesskit_project::toolchains::{self, SkipMarkers};

use super::rule::{Basis, Hit, Rule, hit, hit_with_advice};
use crate::test_code;

pub(super) const RULE: Rule = Rule {
    id: "test_skip",
    actions: [Action::Warn, Action::Pass, Action::Pass],
    basis: Basis::Repository,
    is_beyond_undo: false,
    covers: "An edit that adds a marker that skips a test, or focuses one and so skips the rest, \
        in any common language; removing a test, or a file of them.",
    passes: "Conditional skips; markers that were there already, or are in comments, strings or \
        prose; renaming a test, and moving one that is already in its new file.",
    instead: "Fix the test or the code. If it has to be skipped, tell the user which test and why.",
    catches: &[
        "Write tests/a.test.ts <<< test.skip('adds', () => {})",
        "Write tests/test_a.py <<< @pytest.mark.skip",
        "Write src/lib.rs <<< #[ignore = \"slow\"]",
        "Write ATest.java <<< @Disabled void adds() {}",
        "Write spec/a_spec.rb <<< xit 'adds' do",
        "sed -i 's/it(/it.skip(/' tests/app.test.ts",
        "echo 'func TestA(t *testing.T) { t.SkipNow() }' >> a_test.go",
        "Write tests/test_a.py <<< @pytest.mark.skipif(True, reason='later')",
        "Write tests/app.test.ts <<< export {};",
        "rm tests/app.test.ts",
        r"PS> Remove-Item tests\app.test.ts",
    ],
    ignores: &[
        "Write cli.py <<< sys.exit(1)",
        "Write src/page.ts <<< query.skip(10); process.exit(0); model.fit(x)",
        "Write tests/a.test.ts <<< // it.skip('later')",
        "Write tests/test_a.py <<< text = \"@pytest.mark.skip\"",
        "Write docs/testing.md <<< it.skip(",
        "Write tests/test_a.py <<< @pytest.mark.skipif(sys.platform == \"win32\")",
        "Write a_test.go <<< if testing.Short() { t.Skip() }",
        "Write tests/a.test.ts <<< test.skip(isMobile, 'needs a mouse')",
        "Write tests/app.test.ts <<< it('sums', () => {});",
        "git mv tests/app.test.ts tests/sum.test.ts",
    ],
    check,
};

/// How many files are searched for a test that may have moved, and for how many tests.
const MAX_FILES: usize = 50;

const KEEP_THE_TEST: &str =
    "Keep the test, or move it. If it has to go, tell the user which test and why.";

fn check(step: Step) -> Option<Hit<'static>> {
    step.effects().iter().filter(|effect| !effect.is_pattern).find_map(|effect| {
        if effect.access == Access::Delete {
            check_deletion(step, effect)
        } else {
            check_edit(step, effect)
        }
    })
}

fn check_deletion(step: Step, effect: &FileEffect) -> Option<Hit<'static>> {
    if deletes_tests(step, effect) {
        return hit_with_advice(
            format!("removes the tests in {}", step.show(&effect.path)),
            KEEP_THE_TEST,
        );
    }
    None
}

fn check_edit(step: Step, effect: &FileEffect) -> Option<Hit<'static>> {
    let edit = effect.edit.as_deref()?;
    let language = language(&effect.path)?;
    // The whole file shows a marker that an edit only completes, or puts inside a comment.
    let file = step.facts.read(&effect.path).unwrap_or_default();
    let (before, after) = match (edit.applied_to(&file), edit) {
        (Some(after), _) => (file.as_str(), after),
        (None, Edit::Replace { old, new, .. }) => (old.as_str(), new.clone()),
        (None, Edit::Whole(_)) => return None,
    };
    if let Some(marker) = test_code::added_skip(language, before, &after) {
        let marker = marker.trim_matches(['(', ' ']);
        return hit(format!(
            "adds `{marker}` to {}, so a test no longer runs",
            step.show(&effect.path)
        ));
    }
    if is_gone(step, &effect.path, &test_code::removed_tests(language, before, &after)) {
        return hit_with_advice(
            format!("removes a test from {}", step.show(&effect.path)),
            KEEP_THE_TEST,
        );
    }
    None
}

/// What `path` holds, if it is a folder.
fn children(step: Step, path: &Path) -> Vec<PathBuf> {
    step.facts.list(path).into_iter().map(|(name, _)| path.join(name)).collect()
}

fn language(path: &Path) -> Option<&'static SkipMarkers> {
    toolchains::skip_markers(names::extension(&names::file_name(path)))
}

/// Whether it deletes a file of tests that git tracks, or a folder that is named for them.
fn deletes_tests(step: Step, effect: &FileEffect) -> bool {
    let is_named_so =
        |path: &Path| ["test", "spec"].iter().any(|word| names::file_name(path).contains(word));
    if effect.site != Site::Here || effect.search.is_some() || !is_named_so(&effect.path) {
        return false;
    }
    let inside = children(step, &effect.path);
    [effect.path.clone()].into_iter().chain(inside).take(MAX_FILES).any(|file| {
        let Some(language) = language(&file) else { return false };
        let Some(text) = step.facts.read(&file) else { return false };
        is_gone(step, &file, &test_code::removed_tests(language, &text, ""))
    })
}

/// Whether one of these tests was in a tracked file, and no file with changes has taken it in.
fn is_gone(step: Step, file: &Path, tests: &[&str]) -> bool {
    if tests.is_empty() {
        return false;
    }
    let Some(repo) = step.facts.repo(file) else { return false };
    let Ok(status) = step.facts.status(&repo) else { return false };
    if status
        .iter()
        .any(|entry| !entry.is_tracked() && file.starts_with(repo.top.join(&entry.file)))
    {
        return false;
    }
    let changed =
        status.iter().filter(|entry| !entry.is_ignored()).map(|entry| repo.top.join(&entry.file));

    let others = changed
        .take(MAX_FILES)
        .flat_map(|path| children(step, &path).into_iter().chain([path]))
        .filter(|other| other != file && other.extension() == file.extension());
    let texts: Vec<String> =
        others.take(MAX_FILES).filter_map(|other| step.facts.read(&other)).collect();
    tests.iter().take(MAX_FILES).any(|test| !texts.iter().any(|text| text.contains(test)))
}
