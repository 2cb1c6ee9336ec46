//! The rules about a commit's message, a branch's name and a pull request's title.

use harnesskit_effects::git::{Git, pull_request};
use harnesskit_effects::line::Step;
use harnesskit_project::config::{CustomRule, Known, Requirement};
use harnesskit_shell::Word;

/// What is wrong with the name that the step gives, as a clause.
pub(super) fn breach(rule: &CustomRule, step: Step) -> Option<String> {
    match Git::of(step) {
        Some(git) if git.is("commit") => {
            let paragraphs = message(&git)?;
            let flaw = flaw(&rule.commit_message, &paragraphs)?;
            (!CustomRule::is_gits_own(&joined(&paragraphs)))
                .then(|| format!("the commit's message {flaw}"))
        }
        Some(git) => {
            let name = new_branch(&git)?;
            let flaw = flaw(&rule.branch_name, std::slice::from_ref(&name))?;
            (!is_existing_branch(&git, name.as_str())).then(|| format!("the branch's name {flaw}"))
        }
        None => Some(format!("the title {}", flaw(&rule.pr_title, &[title(step)?])?)),
    }
}

/// How the text of these paragraphs breaks the first requirement that it does not meet.
fn flaw(requirements: &[Requirement], paragraphs: &[Word]) -> Option<String> {
    let text = joined(paragraphs);
    let is_whole = paragraphs.iter().all(|paragraph| paragraph.literal().is_some());
    let known = if is_whole { Known::Whole } else { Known::Partly };
    requirements.iter().find_map(|requirement| requirement.breach_by(text.trim(), known))
}

fn joined(paragraphs: &[Word]) -> String {
    paragraphs.iter().map(Word::as_str).collect::<Vec<_>>().join("\n\n")
}

/// Whether the branch is an old one, here or at a remote.
fn is_existing_branch(git: &Git, name: &str) -> bool {
    let Some(repo) = git.repo() else { return false };
    let local = format!("refs/heads/{name}");
    let remote = format!("refs/remotes/*/{name}");
    let found =
        git.step.facts.git(&repo, &["for-each-ref", "--format=%(refname)", &local, &remote]);
    found.is_ok_and(|refs| refs.lines().any(|full_name| full_name.ends_with(&format!("/{name}"))))
}

/// Its paragraphs. `None` if git or an editor will supply the message.
fn message(git: &Git) -> Option<Vec<Word>> {
    let step = git.step;
    let is_merge = git.repo().is_some_and(|repo| step.facts.is_merging(&repo));
    if is_merge || git.args.has("--dry-run --fixup --squash") {
        return None;
    }
    let mut parts: Vec<Word> = git.args.values("-m --message").cloned().collect();
    match git.args.value("-F --file") {
        Some(file) if file == "-" => parts.extend(step.command.stdin.clone()),
        Some(file) => parts.push(text_of(step, &git.cwd().join(file))?),
        None => {}
    }
    if parts.is_empty() {
        return None;
    }
    for trailer in git.args.values("--trailer") {
        parts.push(Word::new(trailer.as_str().replacen('=', ": ", 1)));
    }
    Some(parts)
}

/// What a file holds by the time the step runs, if that is known.
fn text_of(step: Step, file: &Word) -> Option<Word> {
    let path = step.path(file)?;
    match step.earlier().flat_map(Step::effects).find(|effect| effect.path == path) {
        Some(written) if written.appends => None,
        Some(written) => Some(Word::new(written.edit.as_ref()?.new_text())),
        None => step.facts.read(&path).map(Word::new),
    }
}

fn new_branch(git: &Git) -> Option<Word> {
    const NOT_NEW: &str = "-d -D --delete -l --list -a --all -r --remotes -v --verbose -u --set-upstream-to \
        --unset-upstream --edit-description --contains --no-contains --merged --no-merged --points-at";
    let args = &git.args;
    if git.is("push") {
        let (from, onto) = args.operand(1).split_once(':')?;
        let is_branch =
            !from.is_empty() && !onto.starts_with("refs/tags/") && !onto.starts_with("refs/for/");
        return is_branch.then(|| Word::new(onto.trim_start_matches("refs/heads/")));
    }
    let name = match git.verb {
        "checkout" | "worktree" => args.value("-b -B --orphan"),
        "switch" => args.value("-c -C --create --force-create --orphan"),
        "branch" if args.has(NOT_NEW) => None,
        "branch" if args.has("-m -M --move -c -C --copy") => args.operands.last().copied(),
        "branch" => args.operands.first().copied(),
        "stash" if args.operand(0) == "branch" => args.operands.get(1).copied(),
        _ => None,
    };
    name.cloned()
}

fn title(step: Step) -> Option<Word> {
    match step.line.mcp {
        Some(call) if pull_request::is_opened_by_tool(call.tool) => call.title().map(Word::new),
        _ => pull_request::title(step.command),
    }
}
