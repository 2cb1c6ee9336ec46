//! What the user and the model read about losses and gaps.

use std::path::Path;

use harnesskit_base::files::spelling;
use harnesskit_base::text;
use harnesskit_hook::{HookEvent, Reply, Trigger};
use harnesskit_project::Project;
use harnesskit_timeline::{Gap, Id, LostRef, Notice, Problem, WentBack};

/// One line for the user, the model or both.
pub(crate) struct Message {
    pub(super) text: String,
    readers: Readers,
    /// The step that it offers to take back.
    undo: Option<Id>,
}

#[derive(Clone, Copy, PartialEq)]
enum Readers {
    User,
    Model,
    Both,
}

impl Message {
    pub(crate) fn add_to(&self, mut reply: Reply, event: &HookEvent) -> Reply {
        // Words for the model would start another turn, so then the user has to do.
        let is_over = matches!(event.trigger, Trigger::TurnEnd | Trigger::SessionEnd);
        let readers = if is_over { Readers::User } else { self.readers };
        if readers != Readers::Model {
            let how = self.undo.as_ref().map(how_to_undo).unwrap_or_default();
            reply = reply.tell_user(&format!("{}{how}", self.text));
        }
        if readers != Readers::User {
            reply = reply.tell_model(&self.text);
        }
        reply
    }
}

/// What the user, but not the model, is told after an offer to undo. Each client runs a line that starts with `!`.
pub(crate) fn how_to_undo(step: &Id) -> String {
    format!(" To run that here, type: !harnesskit undo {step}")
}

/// Such as `the prompt "Make it dark" and 2 later ones`. `None` if no prompt is known.
pub(crate) fn prompts<T: AsRef<str>>(prompts: &[T]) -> Option<String> {
    let first = text::code(prompts.first()?.as_ref(), 80);
    Some(match prompts.len() - 1 {
        0 => format!("the prompt {first}"),
        later => format!("the prompt {first} and {}", text::count(later, "later one")),
    })
}

/// What the model is told with the next prompt, once the user has gone back.
pub(super) fn went_back(project: &Project, went_back: &WentBack) -> String {
    const MAX_NAMED: usize = 20;
    let WentBack { commands, turns, files } = went_back;
    let commands: Vec<String> = commands.iter().map(|command| format!("`{command}`")).collect();
    let mut text =
        format!("HarnessKit: since your last turn, the user has run {}.", text::few(&commands));
    let known: Vec<&String> = turns.iter().filter_map(|turn| turn.prompt.as_ref()).collect();
    if let Some(prompts) = prompts(&known) {
        text += &format!(" That has taken back work on {prompts}.");
    }
    let mut names = Vec::new();
    for change in files.iter().take(MAX_NAMED) {
        let name = text::code(&project.name(&change.path), 120);
        names.push(if change.after.is_some() { name } else { name + " (removed)" });
    }
    if files.len() > MAX_NAMED {
        names.push(format!("{} more", files.len() - MAX_NAMED));
    }
    text + &format!(
        " These files are no longer as you left them, so read them again before you edit: {}.",
        names.join(", ")
    )
}

/// Why there is no copy of something.
pub(crate) fn cause(gap: Gap) -> &'static str {
    match gap {
        Gap::TooLarge => "past the size limit, `limits.snapshotMegabytes`",
        Gap::TooSlow => "past the time limit, `limits.snapshotSeconds`",
        Gap::TooManyFiles => "too many files",
        Gap::DiskFull => "the disk is full",
        Gap::Unreadable => "it could not be copied",
        Gap::Busy => "large and always changing, so saved only once a minute",
        Gap::Excluded => "excluded",
        Gap::Gone => "its saved copy is damaged or has been cleared away",
        Gap::Unknown => "it was never seen",
    }
}

pub(super) fn no_checkpoint(what: &str) -> Message {
    let text = format!(
        "HarnessKit has no checkpoint of {what}. If a program destroys that, `harnesskit undo` cannot bring it back."
    );
    Message { text, readers: Readers::User, undo: None }
}

/// Such as `branch feature`.
pub(crate) fn ref_name(lost: &LostRef) -> String {
    let kind = match lost {
        LostRef { is_stash: true, .. } => "stash",
        LostRef { name, .. } if name.starts_with("refs/tags/") => "tag",
        _ => "branch",
    };
    format!("{kind} {}", lost.short_name())
}

/// What an undo cannot bring back, and why. `command` gives the one that restores a path alone.
pub(crate) fn problem(
    problem: &Problem,
    name: &dyn Fn(&Path) -> String,
    command: &dyn Fn(&Path) -> String,
) -> String {
    match problem {
        Problem::NoCopy { path, gap, has_older: false } => {
            format!("{} ({})", name(path), cause(*gap))
        }
        Problem::NoCopy { path, gap, has_older: true } => {
            format!("the latest changes to {} ({})", name(path), cause(*gap))
        }
        Problem::WorkedOn(path) => format!(
            "{} has been worked on since, and that cannot be merged; `{}` restores its older version whole",
            name(path),
            command(path)
        ),
        Problem::InUse { path, process } => format!(
            "{} is open in process {process}, and replacing it now would damage it. Stop that program, then run `{}`",
            name(path),
            command(path)
        ),
        Problem::InTheWay { path, obstacle, is_link } => {
            let kind = if *is_link { "a symlink" } else { "a file" };
            format!("{}: {} is now {kind}", name(path), name(obstacle))
        }
        Problem::NotSaved(path) => {
            format!("{} (what is there now could not be saved first)", name(path))
        }
        Problem::Failed { path, cause } => format!("{}: {cause}", name(path)),
        Problem::Differs(path) => format!("{} was written, but differs again", name(path)),
        Problem::Filtered(path) => {
            format!(
                "{} as it was (only git had it, and git has given other bytes back)",
                name(path)
            )
        }
        Problem::OnlyOnRemote { top, refs } => {
            let what = if refs.is_empty() { "the committed files".into() } else { text::few(refs) };
            format!(
                "{what} (the commits are gone, or only a remote has them); run `git fetch` in {}, then this undo again",
                top.display()
            )
        }
        Problem::RecordGone => {
            "some of its changes (their record is damaged or has been cleared away)".into()
        }
        Problem::Noted(text) => text.clone(),
    }
}

/// The one line that tells of a loss. `is_at_hand` says that the event is the end of that very call.
pub(super) fn loss(notice: &Notice, is_at_hand: bool) -> Message {
    let Notice { step, edits, missing, is_shared, .. } = notice;
    let name = |path: &Path| spelling::name_in(&step.worktree, path);
    let subject = if !is_at_hand {
        format!("since {} started, something", text::code(&notice.command, 60))
    } else if *is_shared {
        "while this call and other work ran, something".to_owned()
    } else {
        "this call".to_owned()
    };
    let whose = if notice.is_scratch { " of this turn" } else { "" };
    let mut text = format!(
        "HarnessKit: unsaved work{whose} is gone: {subject} {}.",
        step.describe_losses(&name)
    );
    if notice.is_restorable {
        text += &format!(" If that was not meant, `harnesskit undo {}` brings it back.", step.id);
        if let [first, more @ ..] = &edits[..] {
            let more = if more.is_empty() { "" } else { " and other files" };
            text += &format!(
                " That also takes back the changes to {}{more}, unless you pick files with `--path`.",
                text::one_line(&name(first), 100)
            );
        }
    }
    if let [first, more @ ..] = &missing[..] {
        let more =
            if more.is_empty() { String::new() } else { format!(", nor of {} more", more.len()) };
        let first = text::one_line(&problem(first, &name, &name), 300);
        text += &format!(" There is no copy of {first}{more}.");
    }
    Message {
        text,
        readers: if notice.is_scratch { Readers::Model } else { Readers::Both },
        undo: notice.is_restorable.then(|| step.id.clone()),
    }
}
