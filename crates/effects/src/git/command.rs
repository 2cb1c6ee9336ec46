//! A git command: its subcommand, where it lands, and the branch that it would find there.

use std::ops::Range;
use std::path::{Path, PathBuf};

use harnesskit_base::files::spelling;
use harnesskit_base::git::Repo;
use harnesskit_base::patterns;
use harnesskit_project::config::Handover;
use harnesskit_shell::{Args, Command, Word, listed};

use super::pull_request;
use crate::facts::FileKind;
use crate::line::Step;

const GLOBAL: &str = "-C -c --git-dir --work-tree --namespace --config-env";

/// The options that take a value, by subcommand.
const VALUED: &[(&str, &str)] = &[
    (
        "commit",
        "-m --message -F --file -C -c --reuse-message --reedit-message --author --date --fixup --squash -t --template --trailer --cleanup -S? -u? --all!",
    ),
    ("push", "-o --push-option --repo --receive-pack --exec --force!"),
    ("checkout", "-b -B --orphan --conflict --pathspec-from-file"),
    ("switch", "-c -C --create --force-create --orphan --force!"),
    ("restore", "-s --source --pathspec-from-file"),
    ("clean", "-e --exclude"),
    ("stash", "-m --message"),
    ("branch", "-u --set-upstream-to --sort --format"),
    ("worktree", "-b -B --reason"),
    (
        "rebase merge pull cherry-pick revert",
        "-m --message -s --strategy -X --strategy-option --onto -x --exec -F",
    ),
    ("config", "-f --file --type"),
    ("prune reflog", "--expire --expire-unreachable"),
];

/// A step that runs git.
pub struct Git<'a> {
    /// The step.
    pub step: Step<'a>,
    /// Git's own options, such as `-C`.
    pub global: Args<'a>,
    /// The subcommand.
    pub verb: &'a str,
    /// The subcommand's arguments.
    pub args: Args<'a>,
}

/// The words of a git command, where there is no [`Step`] to make a [`Git`] of.
pub struct Parsed<'a> {
    /// Git's own options, such as `-C`.
    pub global: Args<'a>,
    /// The subcommand.
    pub verb: &'a str,
    /// The subcommand's arguments.
    pub args: Args<'a>,
}

/// `None` for another program, and for a request for help.
pub fn parse(command: &Command) -> Option<Parsed<'_>> {
    if command.program != "git" {
        return None;
    }
    let (global, rest) = Args::leading(&command.args, GLOBAL);
    let (verb, rest) = rest.split_first()?;
    let valued = VALUED.iter().find(|(verbs, _)| listed(verbs, verb.as_str()));
    let args = Args::parse(rest, valued.map_or("", |(_, valued)| valued));
    if global.has("-h --help") || args.has("-h --help") {
        return None;
    }
    Some(Parsed { global, verb: verb.as_str(), args })
}

fn folder(cwd: &Word, global: &Args) -> Word {
    global.values("-C").fold(cwd.clone(), |folder, next| folder.join(next))
}

/// The subcommand, if `command` is one of git's.
pub fn verb(command: &Command) -> Option<&str> {
    Some(parse(command)?.verb)
}

/// The folder in which `command` makes a commit, if it makes one.
pub fn commits(command: &Command) -> Option<Word> {
    let Parsed { global, verb, args } = parse(command)?;
    (verb == "commit" && !args.has("--dry-run")).then(|| folder(&command.cwd, &global))
}

/// How `command` has work leave the session, and the folder in which it does.
pub fn handover(command: &Command) -> Option<(Handover, Word)> {
    if pull_request::is_opened_by(command) {
        return Some((Handover::Pr, command.cwd.clone()));
    }
    let Parsed { global, verb, args } = parse(command)?;
    let deletes = args.has("-d --delete") || args.operand(1).starts_with(':');
    if verb == "push" && !deletes && !args.has("-n --dry-run") {
        return Some((Handover::Push, folder(&command.cwd, &global)));
    }
    Some((Handover::Commit, commits(command)?))
}

impl<'a> Git<'a> {
    /// `None` for another program, and for a request for help.
    pub fn of(step: Step<'a>) -> Option<Self> {
        let Parsed { global, verb, args } = parse(step.command)?;
        Some(Self { step, global, verb, args })
    }

    /// Whether the subcommand is one of these, which have spaces between them.
    pub fn is(&self, verbs: &str) -> bool {
        listed(verbs, self.verb)
    }

    /// The folder that it works in, as the line spells it.
    pub fn cwd(&self) -> Word {
        let cwd = folder(self.step.cwd(), &self.global);
        let from_env = self.step.command.variable("GIT_WORK_TREE").map(Word::new);
        let tree = self.global.value("--work-tree").cloned().or(from_env);
        let cwd = tree.map_or(cwd.clone(), |tree| cwd.join(&tree));
        // With the variable empty, `git -C "$DIR"` works where it stands.
        match cwd.if_unset() {
            Some((_, bare)) if &bare == "" => self.step.cwd().clone(),
            Some((_, bare)) => bare,
            None => cwd,
        }
    }

    /// The real folder that it works in, if that is known and is there.
    pub fn folder(&self) -> Option<PathBuf> {
        self.step
            .path(&self.cwd())
            .filter(|folder| self.step.facts.kind(folder) == Some(FileKind::Folder))
    }

    /// `None` where the repository is unknown, elsewhere, or not made yet.
    pub fn repo(&self) -> Option<Repo> {
        self.step.facts.repo(&self.folder()?)
    }

    /// The place in the list of the stash that `stash pop` or `stash drop` takes.
    pub fn named_stash(&self) -> Range<usize> {
        let name = self.args.operand(if self.args.operand(0) == "branch" { 2 } else { 1 });
        let digits = name.trim_matches(|c: char| !c.is_ascii_digit());
        let index = usize::from(digits.parse::<u16>().unwrap_or(0));
        index..index + 1
    }

    /// The pathspecs of a command that makes a stash; `None` if it makes none.
    pub fn stashed(&self) -> Option<&[&'a Word]> {
        if !self.is("stash") {
            return None;
        }
        let operands = &self.args.operands[..];
        match self.args.operand(0) {
            _ if operands.is_empty() || self.args.dashes == Some(0) => Some(operands),
            "push" => Some(&operands[1..]),
            "save" => Some(&[]),
            _ => None,
        }
    }

    /// The branch that is checked out after it, if it changes that. `HEAD` stands for none.
    fn switches_to(&self) -> Option<Word> {
        let Self { args, .. } = self;
        if self.is("branch") && args.has("-m -M --move") && args.operands.len() == 1 {
            return Some(args.operands[0].clone());
        }
        if !self.is("switch checkout") {
            return None;
        }
        if let Some(new) = args.value("-b -B -c -C --create --force-create --orphan") {
            return Some(new.clone());
        }
        match args.operands[..] {
            _ if args.has("-d --detach") => Some(Word::new("HEAD")),
            [name] if args.has("-t --track") => Some(Word::new(name.as_str().split_once('/')?.1)),
            [name] if self.is("switch") || (args.dashes != Some(0) && !self.names_files(name)) => {
                Some(name.clone())
            }
            _ => None,
        }
    }

    /// Whether an operand of `checkout` or `reset` is a path, as opposed to a revision.
    pub fn names_files(&self, word: &Word) -> bool {
        if word.as_str().starts_with(':') || word.as_str().contains('*') {
            return true;
        }
        let path = self.step.path(&self.cwd().join(word));
        path.is_some_and(|path| self.step.facts.kind(&path).is_some())
            && !self.has_branch(word.as_str())
    }

    fn has_branch(&self, name: &str) -> bool {
        let Some(repo) = self.repo() else { return false };
        let facts = self.step.facts;
        let full_name = format!("refs/heads/{name}");
        // A branch without a file may be packed, which only git can tell.
        facts.kind(&repo.common_dir.join(&full_name)) == Some(FileKind::File)
            || facts.git(&repo, &["show-ref", "--verify", "--quiet", &full_name]).is_ok()
    }

    /// Whether the pathspecs in `specs` take in `path`. None at all take in everything.
    pub fn selects(&self, repo: &Repo, specs: &[&Word]) -> impl Fn(&Path) -> bool + use<> {
        let folder = self.folder().unwrap_or_default();
        let mut wanted = Vec::new();
        let mut spared = Vec::new();
        for spec in specs {
            let text = spec.as_str();
            let excluded =
                [":!", ":^", ":(exclude)"].iter().find_map(|magic| text.strip_prefix(magic));
            let from_top = [":/", ":(top)"].iter().find_map(|magic| text.strip_prefix(magic));
            let path = match (from_top, spec.literal()) {
                (Some(inside), _) => repo.top.join(inside),
                // As from `git diff --name-only | xargs`: it may be any file.
                (None, None) => repo.top.clone(),
                (None, Some(_)) => folder.join(excluded.unwrap_or(text)),
            };
            let path = self.step.facts.real(&path);
            if excluded.is_some() {
                spared.push(path);
            } else {
                wanted.push(path);
            }
        }
        move |path| (wanted.is_empty() || any_covers(&wanted, path)) && !any_covers(&spared, path)
    }
}

/// Whether one of these absolute pathspecs matches `path` or a folder above it.
fn any_covers(specs: &[PathBuf], path: &Path) -> bool {
    specs.iter().any(|spec| {
        let pattern = spelling::for_shell(spec);
        path.starts_with(spec)
            || path.ancestors().any(|part| patterns::matches(&pattern, &part.to_string_lossy()))
    })
}

/// The git commands that ran before `step` in the same worktree, the nearest first.
pub fn earlier<'a>(step: Step<'a>, repo: &Repo) -> impl Iterator<Item = Git<'a>> {
    step.earlier().filter_map(Git::of).filter(move |git| git.repo().as_ref() == Some(repo))
}

/// The branch that is checked out by the time `step` runs.
pub fn branch(step: Step, repo: &Repo) -> Option<String> {
    match earlier(step, repo).find_map(|git| git.switches_to()) {
        Some(name) => name.literal().filter(|name| !listed("- HEAD", name)).map(str::to_owned),
        None => step.facts.branch(repo),
    }
}
