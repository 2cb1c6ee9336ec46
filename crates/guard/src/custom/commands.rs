//! The rules about commands.

use std::path::PathBuf;

use harnesskit_base::files::spelling;
use harnesskit_effects::command_pattern;
use harnesskit_effects::git::Git;
use harnesskit_effects::line::Step;
use harnesskit_project::config::CustomRule;
use harnesskit_shell::{Command, Dialect, Word, listed};

use super::spellings;

/// With these, a package manager or `make` works in another folder.
const FOLDER_OPTIONS: &str = "-C --prefix --cwd --dir --directory --project";

pub(super) fn runs(rule: &CustomRule, step: Step) -> bool {
    let mut texts = step.command.args.iter().chain(&step.command.code);
    step.file_tool().is_none()
        && rule.command.iter().any(|text| is_meant(rule, text, step))
        && rule.arguments.iter().all(|expression| texts.any(|text| expression.is_in(text.as_str())))
        && !rule.unless.iter().any(|text| is_excused(text, step))
        && is_in_scope(rule, step)
}

/// The command that a user's text stands for, if its program is that of the step.
fn read(text: &str, step: Step) -> Option<Command> {
    let dialect = dialect_of(text, step.command);
    let program = spellings::program(&step.command.program);
    if program.is_empty() || (dialect == Dialect::Bash && !text.to_lowercase().contains(program)) {
        return None;
    }
    let commands = harnesskit_shell::read_as(dialect, text, step.line.start).commands;
    // `npx vercel --prod` means the deploy, however it is started; `sudo x` means just that.
    let at = commands.iter().position(|command| !listed("npx bunx uvx pnpx", &command.program));
    let wanted = commands.into_iter().nth(at.unwrap_or(0))?;
    (spellings::program(&wanted.program) == program).then_some(wanted)
}

fn is_meant(rule: &CustomRule, text: &str, step: Step) -> bool {
    let Some(wanted) = read(text, step) else { return false };
    // The rule may be about the spelling itself, as in "use python3".
    let actual = step.command.program.as_str();
    let mut advised = rule.instead.iter().flat_map(|advice| advice.split([' ', '`', ',', '\'']));
    if wanted.program != actual && advised.any(|word| word.trim_end_matches('.') == actual) {
        return false;
    }
    fits(&wanted, &step.command.args)
        || spellings::others(step, &wanted).iter().any(|words| fits(&wanted, words))
}

/// Whether the text is the step's command, or one that starts it.
fn is_excused(text: &str, step: Step) -> bool {
    step.with_runners().any(|step| {
        let Some(wanted) = read(text, step) else { return false };
        // `python3` excuses no `python`.
        let is_same_program = wanted.program == step.command.program
            || wanted.program == spellings::program(&wanted.program);
        is_same_program && fits(&wanted, &step.command.args)
    })
}

/// The subcommand must be the rule's; the rule's other words may stand anywhere.
fn fits(wanted: &Command, words: &[Word]) -> bool {
    let mut pattern: Vec<String> = Vec::new();
    for (index, word) in wanted.args.iter().map(Word::as_str).enumerate() {
        if word == "--" {
            continue;
        }
        if !word.starts_with('-') {
            if index > 0 {
                pattern.push("..".into());
            }
            pattern.push(spellings::verb(wanted, word).to_owned());
        } else if let Some((name, value)) = word.split_once('=') {
            pattern.extend([name, "..", value].map(str::to_owned));
        } else {
            pattern.extend(spellings::options(wanted, word));
        }
    }
    command_pattern::matches(&pattern.iter().map(String::as_str).collect::<Vec<_>>(), words)
}

/// Whether the rule holds for the files that the command names, or else in the folder where it works.
pub(super) fn is_in_scope(rule: &CustomRule, step: Step) -> bool {
    if rule.within.is_empty() && rule.except.is_empty() {
        return true;
    }
    let args = step.command.options(FOLDER_OPTIONS);
    let folder = match (Git::of(step), args.value(FOLDER_OPTIONS)) {
        (Some(git), _) => git.cwd(),
        (None, Some(folder)) => step.cwd().join(folder),
        (None, None) => step.cwd().clone(),
    };
    let paths = args.operands.iter().filter(|word| word.as_str().contains(['/', '.']));
    let named = paths.filter_map(|word| step.path(&folder.join(word)));
    let mut places: Vec<PathBuf> = named.filter(|path| step.facts.kind(path).is_some()).collect();
    if places.is_empty() {
        places.extend(step.path(&folder));
    }
    if places.is_empty() {
        return rule.within.is_empty();
    }
    places.iter().any(|place| {
        // A glob for a folder shows only in what the folder holds.
        let inside = step.facts.project().short(place).join("_");
        rule.holds_at(&spelling::for_shell(&inside))
    })
}

/// A user's text that starts as the PowerShell command was typed is PowerShell too.
pub(super) fn dialect_of(text: &str, command: &Command) -> Dialect {
    let first_word = |text: &str| text.split_whitespace().next().map(str::to_lowercase);
    let is_alike =
        command.typed.as_deref().is_some_and(|typed| first_word(typed) == first_word(text));
    if is_alike { Dialect::PowerShell } else { Dialect::Bash }
}
