//! The values that a step finds in its environment, or in the env files that its tool reads.

use harnesskit_base::files::spelling;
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
    let project = step.facts.project();
    let loaded = first_of(names, &|name| step.command.variable(name).map(str::to_owned))
        .or_else(|| named_files(step).iter().find_map(|file| in_file(step, names, file)))
        .or_else(|| first_of(names, &|name| project.environment().text(name)));
    if loaded.is_some() {
        return loaded;
    }
    let root = Word::new(spelling::for_shell(&project.root));
    let in_cwd = usual.iter().map(|name| Word::new(*name));
    let in_root = in_cwd.clone().map(|name| root.join(&name));
    let found = in_cwd.chain(in_root).find_map(|file| in_file(step, names, &file))?;
    Some(Found { needs_loading: true, ..found })
}

fn first_of(names: &[&str], lookup: &dyn Fn(&str) -> Option<String>) -> Option<Found> {
    names.iter().find_map(|name| {
        let value = lookup(name).filter(|value| !value.is_empty())?;
        Some(Found { name: (*name).to_owned(), value, needs_loading: false })
    })
}

fn in_file(step: Step, names: &[&str], file: &Word) -> Option<Found> {
    let text = step.facts.read(&step.path(file)?)?;
    let values = env_file::values(&text);
    first_of(names, &|name| values.get(name).cloned())
}

/// The env files that the line loads for the step.
fn named_files(step: Step) -> Vec<Word> {
    let mut files = Vec::new();
    for runner in step.with_runners() {
        let is_loader = runner.is("dotenv dotenvx env-cmd");
        let options = if is_loader { "-e -f --file --env-file" } else { "--env-file" };
        files.extend(runner.command.options(options).values(options).cloned());
        if is_loader {
            files.push(Word::new(".env"));
        }
    }
    for earlier in step.earlier().filter(|earlier| earlier.is("source .")) {
        files.extend(earlier.command.args.first().map(|file| earlier.cwd().join(file)));
    }
    files
}

/// The address that a word stands for. Where its host is in a variable, that is looked up.
pub(super) fn address(step: Step, word: &Word) -> Option<String> {
    const USUAL: &[&str] = &[".env", ".env.local"];
    const MAX_LOOKUPS: usize = 8;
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
        .take(MAX_LOOKUPS)
        .filter_map(|name| Some(first_set(step, &[name], USUAL)?.value))
        .collect();
    values.dedup();
    if values.len() != 1 || host::is_named_in(step.line.text) {
        return None;
    }
    values.pop()
}
