//! The shape of one language's facts.

use std::path::Path;

use harnesskit_base::patterns;

use super::tool::{Sign, Tool};

/// All that is known about one language and its tools.
pub struct Toolchain {
    /// The name that `harnesskit detect` shows.
    pub(crate) language: &'static str,

    // Detecting packages.
    /// The extensions of its packages' source files. Empty if it has no manifests.
    pub(crate) extensions: &'static [&'static str],
    /// The files that make a folder a package. Without any, the language is never detected.
    pub(crate) manifests: &'static [Manifest],
    /// Files that make no package, but name a package's tools.
    pub(crate) extra_manifests: &'static [Manifest],
    /// Folders in which each file is a list of requirements.
    pub(crate) requirement_folders: &'static [&'static str],
    /// Signs of a workspace's root. They hold for every package in that folder, in any language.
    pub(crate) workspace_signs: &'static [Sign],
    /// Whether a package's tests may cover those below it with no workspace declared.
    pub(crate) has_implicit_workspaces: bool,
    /// Whether a package that shows no test runner or type checker has that of a folder above.
    pub(crate) inherits_test_and_typecheck: bool,
    /// Languages that share its manifests. One that is detected replaces `language`.
    pub(crate) dialects: &'static [Tool],
    /// Package managers. Their command is what `{run}` stands for.
    pub(crate) managers: &'static [Tool],
    /// Frameworks. Their command starts the development server.
    pub(crate) frameworks: &'static [Tool],
    /// Test frameworks.
    pub(crate) testers: &'static [Tool],
    /// Linters.
    pub(crate) linters: &'static [Tool],
    /// Formatters.
    pub(crate) formatters: &'static [Tool],
    /// Type checkers.
    pub(crate) type_checkers: &'static [Tool],

    // Running its tools.
    /// Folders of a project that hold its installed programs. They come before PATH.
    pub environment_folders: &'static [&'static str],
    /// Prefixes that only find a program, and so can be left out where it is at hand without them.
    pub runner_prefixes: &'static [&'static str],
    /// The managers through which a checker may have to be started.
    pub launchers: &'static [Launcher],
    /// Variables that keep its tools from downloading, colouring output or waiting for a person.
    pub unattended_variables: &'static [(&'static str, &'static str)],
    /// What a runner prints when the tool that it was to run is not installed.
    pub missing_tool_messages: &'static [&'static str],
    /// The test runners that would collect a checkout inside the package, each with the option
    /// that leaves `{folder}` out.
    pub leave_out_options: &'static [(&'static str, &'static str)],

    // Understanding commands and edits.
    /// Programs that do nothing but run tests.
    pub(super) test_runners: &'static [&'static str],
    /// Programs that run tests when given certain arguments.
    pub(super) test_commands: &'static [TestCommand],
    /// Programs and subcommands that lint, type-check or debug.
    pub(super) checker_words: &'static [&'static str],
    /// Folders that only tools fill, in lower case.
    pub(super) generated_folders: &'static [&'static str],
    /// How the names of further such folders end.
    pub(super) generated_suffixes: &'static [&'static str],
    /// Folders that tools fill unless the project tracks files in them, in lower case.
    pub(super) build_folders: &'static [&'static str],
    /// How its tests are skipped.
    pub(super) skip_markers: Option<SkipMarkers>,

    // What `init` offers.
    /// Names of plugins in the official marketplace.
    pub plugins: &'static [Advice],
    /// Lines for `.claudeignore`.
    pub ignore_lines: &'static [Advice],
    /// Rules for the project's instructions.
    pub instructions: &'static [Advice],
    /// Where those rules stand among other languages', lowest first. A fixed place keeps `init`
    /// from reordering a block that it wrote earlier.
    pub instructions_rank: u8,
}

impl Toolchain {
    /// The base for a language's file, which then names only what it has.
    pub(super) const EMPTY: Self = Self {
        language: "",
        extensions: &[],
        manifests: &[],
        extra_manifests: &[],
        requirement_folders: &[],
        workspace_signs: &[],
        has_implicit_workspaces: false,
        inherits_test_and_typecheck: true,
        dialects: &[],
        managers: &[],
        frameworks: &[],
        testers: &[],
        linters: &[],
        formatters: &[],
        type_checkers: &[],
        environment_folders: &[],
        runner_prefixes: &[],
        launchers: &[],
        unattended_variables: &[],
        missing_tool_messages: &[],
        leave_out_options: &[],
        test_runners: &[],
        test_commands: &[],
        checker_words: &[],
        generated_folders: &[],
        generated_suffixes: &[],
        build_folders: &[],
        skip_markers: None,
        plugins: &[],
        ignore_lines: &[],
        instructions: &[],
        instructions_rank: u8::MAX,
    };

    /// Whether its packages are detected.
    pub(super) fn has_packages(&self) -> bool {
        !self.manifests.is_empty()
    }

    /// Whether the program is one of its package managers, test runners or checkers.
    pub(super) fn has_program(&self, program: &str) -> bool {
        self.test_runners.contains(&program)
            || self.test_commands.iter().any(|command| command.programs.contains(&program))
            || self.managers.iter().any(|manager| manager.name == program)
            || self.checker_words.contains(&program)
    }

    /// Whether a file of this name makes its folder a package.
    pub(crate) fn is_manifest(&self, name: &str) -> bool {
        self.manifests.iter().any(|manifest| is_named(manifest.name, name))
    }

    /// How to read a file of this name, if it is a manifest or an extra one.
    pub(crate) fn reader_for(&self, name: &str) -> Option<Reader> {
        let mut manifests = self.manifests.iter().chain(self.extra_manifests);
        manifests.find(|manifest| is_named(manifest.name, name)).map(|manifest| manifest.reader)
    }

    /// Whether the file is a source file of its packages.
    pub(crate) fn is_source(&self, file: &Path) -> bool {
        file.extension().is_some_and(|extension| {
            self.extensions.iter().any(|known| extension.eq_ignore_ascii_case(known))
        })
    }
}

/// A file that names a package's dependencies or tools.
pub(crate) struct Manifest {
    /// `*` matches any text.
    pub(super) name: &'static str,
    pub(super) reader: Reader,
}

/// The ways to read a manifest. `detect/manifest.rs` has the code.
#[derive(Clone, Copy)]
pub(crate) enum Reader {
    PackageJson,
    /// Dependency tables or lists, and `[tool.…]` sections.
    Toml,
    /// One requirement or INI section to a line.
    Requirements,
    SetupPy,
    /// The ids of pre-commit's hooks.
    PreCommit,
    GoMod,
    /// A Gemfile or a gemspec.
    Gems,
    /// Every word of a Maven or Gradle build file.
    JvmBuild,
    /// The file only marks a package.
    Nothing,
}

/// A package manager that may keep a package's programs where PATH does not lead.
pub struct Launcher {
    /// The manager's name, as detected.
    pub manager: &'static str,
    /// What goes before the program.
    pub prefix: &'static str,
    /// When it is needed.
    pub when: LaunchWhen,
}

/// When a program is started through its package manager.
pub enum LaunchWhen {
    /// The package has this lock file, and the manager is installed.
    Locked(&'static str),
    /// The project's environment lacks the program, and this file is in the package or above it.
    LoaderFile(&'static str),
    /// The program is found nowhere, and the manager is installed.
    NotFound,
}

/// Programs, and the arguments with which they run tests.
pub(super) struct TestCommand {
    pub(super) programs: &'static [&'static str],
    /// In the guard's command patterns: `a|b` is the next operand and may be a glob, `..` skips
    /// operands, `--x` is an option that must be there, and `!--x` one that must not.
    pub(super) patterns: &'static [&'static str],
}

/// The code that skips a test, or focuses one and so skips the rest.
pub struct SkipMarkers {
    /// The files that they are looked for in, by extension in lower case.
    pub(super) extensions: &'static [&'static str],
    /// What starts a comment. A marker after it does not count.
    pub comment: &'static str,
    /// The markers. Of several that an edit adds, the first is reported.
    pub markers: &'static [Marker],
    /// What a line starts with that declares a test, whether or not that is skipped.
    pub tests: &'static [&'static str],
}

/// One piece of code that skips a test, and where in a line it counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Marker {
    /// Wherever it does not continue another name.
    Anywhere(&'static str),
    /// Only as a line's first code.
    LineStart(&'static str),
}

impl Marker {
    /// The code to look for.
    pub fn text(self) -> &'static str {
        let (Self::Anywhere(text) | Self::LineStart(text)) = self;
        text
    }
}

/// Lines that `init` writes or offers for some projects.
pub struct Advice {
    /// The languages, dialects or frameworks that it is for. Empty if it is for every project.
    pub used_with: &'static [&'static str],
    /// The lines, or the names of plugins.
    pub lines: &'static [&'static str],
}

/// A glob match that is cheap for the one `*` that these tables mostly use.
pub(crate) fn is_named(glob: &str, name: &str) -> bool {
    match glob.split_once('*') {
        Some((_, end)) if end.contains('*') => patterns::matches(glob, name),
        Some((start, end)) => name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
        None => glob == name,
    }
}
