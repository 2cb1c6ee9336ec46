//! Pushes, issues and comments in a repository that is none of the project's remotes.

use harnesskit_base::git::Repo;
use harnesskit_base::host;
use harnesskit_shell::Word;

use super::name::Destination;
use crate::command_pattern::{self, Table};
use crate::git::Git;
use crate::line::Step;

static WRITES: &Table = &[(
    "gh glab",
    &[
        "issue|pr|mr create|new|comment|note|edit|update|close|reopen|merge|review|approve|ready|lock|transfer|delete",
        "release|label create|edit|upload|delete",
        "secret|variable set|delete",
        "workflow run|enable|disable",
        "repo edit|rename|archive",
    ],
)];
static SHARES: &Table = &[("gh glab", &["gist|snippet create|new", "repo create --public --push"])];
const FOREIGN_WRITE: &str = "write to another project's repository,";

/// What is written to a repository. It matters only in a project that has no hosted remote.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Write {
    PushOrIssue,
    /// Such as a comment on a pull request, whose code the project most likely is.
    Other,
}

impl Write {
    pub(super) fn issue_if(is_issue: bool) -> Self {
        if is_issue { Self::PushOrIssue } else { Self::Other }
    }
}

pub(super) fn of(step: Step) -> Option<Destination> {
    if let Some(git) = Git::of(step).filter(|git| git.is("push") && !git.args.has("-n --dry-run")) {
        let remote = git.args.operands.first().copied().or(git.args.value("--repo"));
        return match remote.map_or("origin", Word::as_str) {
            url if url.contains(':') => if_foreign(step, &name_of(url)?, Write::PushOrIssue),
            name => of_other_clone(step, &git.repo()?, name),
        };
    }
    if command_pattern::any(SHARES, step.command) {
        let site = match step.command.options("").operand(0) {
            "gist" => "gist.github.com",
            "snippet" => "gitlab.com/snippets",
            _ => "github.com/new",
        };
        return Some(Destination::new("publish text or code at", site));
    }
    if !command_pattern::any(WRITES, step.command) {
        return None;
    }
    let args = step.command.options("-R --repo -b --body -t --title -m --message -c --comment");
    let given = args.value("-R --repo").map(Word::as_str).or(step.command.variable("GH_REPO"));
    let site = if step.is("gh") { "github.com" } else { "gitlab.com" };
    let name = match (given, args.operand(2)) {
        (Some(given), _) if given.contains(':') => name_of(given)?,
        (Some(given), _) if given.matches('/').count() == 1 => format!("{site}/{given}"),
        (Some(given), _) => given.to_owned(),
        (None, url) if url.starts_with("https://") => {
            let name = name_of(url)?;
            let end = ["/-/", "/pull/", "/issues/"].iter().find_map(|mark| name.find(mark))?;
            name[..end].to_owned()
        }
        _ => return of_other_clone(step, &step.facts.repo(&step.path(step.cwd())?)?, "origin"),
    };
    if_foreign(step, &name, Write::issue_if(args.operand(0) == "issue"))
}

/// What a writing request to this path of GitHub's API changes.
pub(super) fn of_api(step: Step, path: &str) -> Option<Destination> {
    match path.split(['/', '?']).collect::<Vec<_>>()[..] {
        // `gh` fills these in with the repository that it runs in.
        ["repos", owner, ..] if owner.starts_with(['{', ':']) => None,
        ["repos", owner, name, ref rest @ ..] => if_foreign(
            step,
            &format!("github.com/{owner}/{name}"),
            Write::issue_if(rest == ["issues"]),
        ),
        ["orgs", name, ..] => Some(Destination::new("change", &format!("github.com/{name}"))),
        ["gists", ..] => Some(Destination::new("upload text to", "gist.github.com")),
        _ => None,
    }
}

/// `host/owner/name`, for a remote that is on another machine.
fn name_of(url: &str) -> Option<String> {
    let (site, path) = if url.contains("://") {
        host::split(url)
    } else {
        let (login, path) = url.split_once(':')?;
        (host::split(login).0, path)
    };
    // One letter is a drive.
    (site.len() > 1 && !host::is_local(site) && !url.starts_with(['/', '.']))
        .then(|| format!("{site}/{}", path.trim_matches('/').trim_end_matches(".git")))
}

/// Each remote's name with its `host/owner/name`.
fn remotes(step: Step, repo: &Repo) -> Vec<(String, String)> {
    // Git also fails where there is no remote.
    let settings =
        step.facts.git(repo, &["config", "--get-regexp", r"^remote\..*url$"]).unwrap_or_default();
    settings.lines().filter_map(parse_remote).collect()
}

/// Reads a line such as `remote.origin.url git@github.com:acme/app.git`.
fn parse_remote(setting: &str) -> Option<(String, String)> {
    let (key, url) = setting.strip_prefix("remote.")?.split_once(' ')?;
    Some((key.rsplit_once('.')?.0.to_owned(), name_of(url)?))
}

/// A clone inside the project, or a worktree of it, is the project's own.
fn of_other_clone(step: Step, clone: &Repo, remote: &str) -> Option<Destination> {
    let root = &step.facts.project().root;
    let is_own = step.facts.repo(root).is_some_and(|own| own.common_dir == clone.common_dir);
    if is_own || clone.top.starts_with(root) {
        return None;
    }
    let (_, name) = remotes(step, clone).into_iter().find(|(name, _)| name == remote)?;
    if_foreign(step, &name, Write::PushOrIssue)
}

/// `name` is `host/owner/name`. A name that only a run could tell is most likely the project's.
///
/// A project with no hosted remote has nothing to compare it with. There, only a push or an issue
/// counts.
pub(super) fn if_foreign(step: Step, name: &str, write: Write) -> Option<Destination> {
    let name = Word::new(name).literal()?.to_lowercase();
    // An ssh config may give the host another name.
    let (_, path) = name.split_once('/')?;
    let root = &step.facts.project().root;
    let here = step.path(step.cwd()).filter(|folder| folder.starts_with(root));
    let repos = here.iter().chain([root]).filter_map(|folder| step.facts.repo(folder));
    let own: Vec<(String, String)> = repos.flat_map(|repo| remotes(step, &repo)).collect();
    let mut own_paths = own.iter().filter_map(|(_, name)| Some(name.split_once('/')?.1));
    let is_foreign = if own.is_empty() {
        write == Write::PushOrIssue
    } else {
        !own_paths.any(|own_path| own_path.eq_ignore_ascii_case(path))
    };
    is_foreign.then(|| Destination {
        in_rules: path.to_owned(),
        ..Destination::new(FOREIGN_WRITE, &name)
    })
}
