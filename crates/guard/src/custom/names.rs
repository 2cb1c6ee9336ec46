//! The rules about a commit's message, a branch's name and a pull request's title.

use harnesskit_effects::git::{Git, pull_request};
use harnesskit_effects::line::Step;
use harnesskit_project::config::{CustomRule, Requirement};
use harnesskit_shell::Word;

/// What is wrong with the name that the step gives, as a clause.
pub(super) fn breach(rule: &CustomRule, step: Step) -> Option<String> {
    let (what, requirements, parts): (&str, &[Requirement], Vec<Word>) = match Git::of(step) {
        Some(git) if git.is("commit") => {
            ("the commit's message", &rule.commit_message, message(&git)?)
        }
        Some(git) => ("the branch's name", &rule.branch_name, vec![new_branch(&git)?]),
        None => ("the title", &rule.pr_title, vec![title(step)?]),
    };
    let text = parts.iter().map(Word::as_str).collect::<Vec<_>>().join("\n\n");
    let is_whole = parts.iter().all(|part| part.literal().is_some());
    let breach = requirements.iter().find_map(|it| it.breach_by(text.trim(), is_whole))?;
    let is_excused = match Git::of(step) {
        Some(git) if git.is("commit") => CustomRule::is_gits_own(&text),
        Some(git) => is_there(&git, &text),
        None => false,
    };
    (!is_excused).then(|| format!("{what} {breach}"))
}

/// Whether the branch is an old one, here or at a remote.
fn is_there(git: &Git, name: &str) -> bool {
    let refs = [format!("refs/heads/{name}"), format!("refs/remotes/*/{name}")];
    let ask = |repo| {
        git.step.facts.git(&repo, &["for-each-ref", "--format=%(refname)", &refs[0], &refs[1]]).ok()
    };
    git.repo()
        .and_then(ask)
        .is_some_and(|found| found.lines().any(|it| it.ends_with(&format!("/{name}"))))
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
    parts.first()?;
    parts.extend(
        git.args.values("--trailer").map(|it| Word::new(it.as_str().replacen('=', ": ", 1))),
    );
    Some(parts)
}

/// What a file holds by the time the step runs, if that is known.
fn text_of(step: Step, file: &Word) -> Option<Word> {
    let path = step.path(file)?;
    match step.earlier().flat_map(Step::effects).find(|effect| effect.path == path) {
        Some(written) => {
            Some(Word::new(written.edit.as_ref().filter(|_| !written.appends)?.new_text()))
        }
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
