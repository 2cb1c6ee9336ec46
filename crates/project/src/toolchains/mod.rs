//! What HarnessKit knows about each language and its tools, as static tables.
//!
//! A language is one file that holds one [`Toolchain`], and one line in [`ALL`]. Detection, the
//! checks after an edit, the guard, `insights` and `init` all read these tables, and keep no list
//! of their own. To add a language, copy `go.rs`, or `php.rs` if its packages need not be detected.

mod edit_check;
mod tool;
mod toolchain;

mod c;
mod dart;
mod dotnet;
mod elixir;
mod general;
mod go;
mod java;
mod javascript;
mod php;
mod python;
mod ruby;
mod rust;
mod shell;
mod swift;
mod zig;

pub use edit_check::{CheckScope, EditCheck, OutputFormat};
pub use tool::{Sign, Tool};
pub use toolchain::{Advice, LaunchWhen, Launcher, Marker, SkipMarkers, Toolchain};
pub(crate) use toolchain::{Reader, is_named};

/// Every toolchain. Where a folder has packages in several languages, they come in this order.
pub static ALL: &[&Toolchain] = &[
    &general::TOOLCHAIN,
    &javascript::TOOLCHAIN,
    &python::TOOLCHAIN,
    &rust::TOOLCHAIN,
    &go::TOOLCHAIN,
    &java::TOOLCHAIN,
    &ruby::TOOLCHAIN,
    &c::TOOLCHAIN,
    &dart::TOOLCHAIN,
    &dotnet::TOOLCHAIN,
    &elixir::TOOLCHAIN,
    &php::TOOLCHAIN,
    &shell::TOOLCHAIN,
    &swift::TOOLCHAIN,
    &zig::TOOLCHAIN,
];

/// The rows of one table from every toolchain, in the order of [`ALL`].
pub fn rows<T: 'static>(
    table: impl Fn(&'static Toolchain) -> &'static [T],
) -> impl Iterator<Item = &'static T> {
    ALL.iter().copied().flat_map(table)
}

/// Whether only tools fill a folder of this name, such as `node_modules`.
pub fn is_generated_folder(lowercase_name: &str) -> bool {
    ALL.iter().any(|toolchain| {
        toolchain.generated_folders.contains(&lowercase_name)
            || toolchain.generated_suffixes.iter().any(|suffix| lowercase_name.ends_with(suffix))
    })
}

/// Whether tools usually fill a folder of this name, such as `dist`, though a project may keep its
/// own files there. It is false for those of [`is_generated_folder`].
pub fn is_build_folder(lowercase_name: &str) -> bool {
    ALL.iter().any(|toolchain| toolchain.build_folders.contains(&lowercase_name))
}

/// Whether running tests is all that the program does, as with `pytest`.
pub fn is_test_runner(program: &str) -> bool {
    ALL.iter().any(|toolchain| toolchain.test_runners.contains(&program))
}

/// The argument patterns with which a program that has other uses, such as `cargo`, runs tests.
pub fn test_patterns(program: &str) -> impl Iterator<Item = &'static str> {
    rows(|toolchain| toolchain.test_commands)
        .filter(move |command| command.programs.contains(&program))
        .flat_map(|command| command.patterns.iter().copied())
}

/// The language that a package manager, a test runner or a checker belongs to.
pub fn language_of(program: &str) -> Option<&'static str> {
    let toolchain = ALL.iter().find(|toolchain| toolchain.has_program(program))?;
    toolchain.has_packages().then_some(toolchain.language)
}

/// Whether two programs may run the same tests, as `npm` and `vitest` do.
pub fn may_run_same_tests(one: &str, other: &str) -> bool {
    if one == other {
        return true;
    }
    // A program of no language, such as `make`, may run any.
    let Some(first) = language_of(one) else { return true };
    let Some(second) = language_of(other) else { return true };
    // Python's runners find each other's tests.
    first == second && (first == "python" || !is_test_runner(one) || !is_test_runner(other))
}

/// Whether the word is a program or subcommand that lints, type-checks or debugs.
pub fn is_checker(word: &str) -> bool {
    ALL.iter().any(|toolchain| toolchain.checker_words.contains(&word))
}

/// How a test is skipped in a file with this extension, given in lower case and without its dot.
pub fn skip_markers(extension: &str) -> Option<&'static SkipMarkers> {
    ALL.iter()
        .filter_map(|toolchain| toolchain.skip_markers.as_ref())
        .find(|markers| markers.extensions.contains(&extension))
}

/// How the linter or type checker of this name runs after an edit, if it does.
pub fn edit_check(name: &str) -> Option<&'static EditCheck> {
    checkers().filter(|tool| tool.name == name).find_map(|tool| tool.edit_check)
}

/// The linter for files with this extension in a language that has no packages, such as shell.
pub fn standalone_linter(extension: &str) -> Option<&'static Tool> {
    ALL.iter()
        .filter(|toolchain| !toolchain.has_packages())
        .flat_map(|toolchain| toolchain.linters)
        .find(|tool| tool.edit_check.is_some_and(|check| check.extensions.contains(&extension)))
}

/// The toolchains whose packages are detected.
pub(crate) fn with_packages() -> impl Iterator<Item = &'static Toolchain> {
    ALL.iter().copied().filter(|toolchain| toolchain.has_packages())
}

fn checkers() -> impl Iterator<Item = &'static Tool> {
    rows(|toolchain| toolchain.linters).chain(rows(|toolchain| toolchain.type_checkers))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_of_one_checker_agree_on_how_it_runs() {
        let command = |check: Option<&'static EditCheck>| check.map(|check| check.command);
        for tool in checkers() {
            assert_eq!(command(tool.edit_check), command(edit_check(tool.name)), "{}", tool.name);
        }
    }

    #[test]
    fn advice_names_a_language_or_framework_of_its_toolchain() {
        for toolchain in ALL {
            let tools = toolchain.dialects.iter().chain(toolchain.frameworks);
            let known: Vec<&str> =
                tools.map(|tool| tool.name).chain([toolchain.language]).collect();
            let advice = [toolchain.plugins, toolchain.ignore_lines, toolchain.instructions];
            for name in advice.into_iter().flatten().flat_map(|advice| advice.used_with) {
                assert!(known.contains(name), "{name} is unknown to {}", toolchain.language);
            }
        }
    }

    #[test]
    fn folder_names_are_in_lower_case() {
        let generated = rows(|toolchain| toolchain.generated_folders);
        for name in generated.chain(rows(|toolchain| toolchain.build_folders)) {
            assert_eq!(*name, name.to_lowercase());
        }
    }

    #[test]
    fn look_ups_span_the_toolchains() {
        assert!(is_generated_folder("node_modules") && is_generated_folder("app.egg-info"));
        assert!(is_build_folder("dist") && !is_build_folder("node_modules"));
        assert!(is_test_runner("bats") && !is_test_runner("cargo"));
        assert!(test_patterns("cargo").eq(["test|t", "nextest run"]));
        assert!(is_checker("clippy") && !is_checker("pytest"));
        assert_eq!(skip_markers("exs").map(|markers| markers.comment), Some("#"));
        assert_eq!(standalone_linter("sh").map(|tool| tool.name), Some("shellcheck"));
        assert!(standalone_linter("py").is_none());
    }
}
