//! The values that a step finds in its environment, or in the env files that its tool reads.

use harnesskit_base::{env_file, host};
use harnesskit_shell::Word;

use crate::line::Step;

/// A variable that has a value.
pub(super) struct Found {
    pub(super) name: String,
    pub(super) value: String,
    /// It stands in a file that nothing on the line names, so the program may never load it.
    pub(super) needs_loading: bool,
}

/// The first of `names` that is set, in the first place that sets any. `usual` are the files that a
/// tool reads by itself.
pub(super) fn first_set(step: Step, names: &[&str], usual: &[&str]) -> Option<Found> {
    let among = |needs_loading: bool, lookup: &dyn Fn(&str) -> Option<String>| {
        names.iter().find_map(|name| {
            let value = lookup(name).filter(|value| !value.is_empty())?;
            Some(Found { name: (*name).to_owned(), value, needs_loading })
        })
    };
    let in_file = |file: &Word, needs_loading: bool| {
        let text = step.facts.read(&step.path(file)?)?;
        let values = env_file::values(&text);
        among(needs_loading, &|name| values.get(name).cloned())
    };
    let root = Word::new(harnesskit_base::files::spelling::for_shell(&step.facts.project().root));
    let usual = usual.iter().map(|name| Word::new(*name));
    let mut usual = usual.clone().chain(usual.map(|name| root.join(&name)));
    among(false, &|name| step.command.variable(name).map(str::to_owned))
        .or_else(|| named_files(step).iter().find_map(|file| in_file(file, false)))
        .or_else(|| among(false, &|name| step.facts.project().environment().text(name)))
        .or_else(|| usual.find_map(|file| in_file(&file, true)))
}

/// The env files that the line loads for the step.
fn named_files(step: Step) -> Vec<Word> {
    let mut files = Vec::new();
    for it in [step].into_iter().chain(step.runners()) {
        let is_loader = it.is("dotenv dotenvx env-cmd");
        let options = if is_loader { "-e -f --file --env-file" } else { "--env-file" };
        files.extend(it.command.options(options).values(options).cloned());
        if is_loader {
            files.push(Word::new(".env"));
        }
    }
    for earlier in step.earlier().filter(|it| it.is("source .")) {
        files.extend(earlier.command.args.first().map(|file| earlier.cwd().join(file)));
    }
    files
}

/// The address that a word stands for. Where its host is in a variable, that is looked up.
pub(super) fn address(step: Step, word: &Word) -> Option<String> {
    const USUAL: &[&str] = &[".env", ".env.local"];
    if Word::new(host::split(word.as_str()).0).literal().is_some() {
        return Some(word.as_str().to_owned());
    }
    if let Some((name, _)) = word.if_unset() {
        return first_set(step, &[name], USUAL).map(|found| found.value);
    }
    // The word does not say which variable it is from, so the line has to name just one with an address.
    let names = step.line.text.split(['$', '^']).skip(1).map(|rest| {
        let rest = rest.trim_start_matches('{');
        rest.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next().unwrap_or_default()
    });
    let mut values: Vec<String> = names
        .filter(|name| {
            ["URL", "URI", "HOST", "ENDPOINT", "DSN"].iter().any(|end| name.ends_with(end))
        })
        .take(8)
        .filter_map(|name| Some(first_set(step, &[name], USUAL)?.value))
        .collect();
    values.dedup();
    values.pop().filter(|_| values.is_empty() && !host::is_named_in(step.line.text))
}
