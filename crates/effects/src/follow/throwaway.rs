//! Tells a script's own test databases and stacks from the ones that hold somebody's data.

use std::collections::BTreeSet;
use std::path::Path;

use harnesskit_shell::Word;

use crate::database;
use crate::line::Step;

/// Parts of a name which say that the thing is made to be thrown away.
const SIGNS: &[&str] = &[
    "test",
    "tests",
    "testing",
    "testdb",
    "e2e",
    "ci",
    "tmp",
    "temp",
    "scratch",
    "smoke",
    "testdata",
    "integration",
    "shadow",
];
/// Besides the database clients, these work on things that are known by name.
const MANAGERS: &str = "dropdb mysqladmin pg_restore docker podman docker-compose podman-compose \
    kind k3d minikube kubectl helm prisma rails rake artisan alembic mix sequelize knex manage.py \
    diesel sqlx dbmate supabase";
/// Variables that say which database or stack is meant, by the end of their names.
const SELECTORS: &[&str] = &["_ENV", "_URL", "_URI", "DATABASE", "_DB", "_NAME", "COMPOSE_FILE"];

/// The names of what the call has created so far.
#[derive(Default)]
pub(super) struct Made(BTreeSet<String>);

impl Made {
    pub(super) fn note(&mut self, step: Step) {
        let creates = |word: &Word| word == "create" || (word == "run" && step.is("docker podman"));
        if step.is("createdb") || (step.is(MANAGERS) && step.command.args.iter().any(creates)) {
            self.0.extend(subject(step));
        }
    }

    /// Whether the step works on a database or a stack that only exists for a test.
    pub(super) fn is_throwaway(&self, step: Step) -> bool {
        let command = step.command;
        if !step.is(MANAGERS) && !database::is_client(command) {
            return false;
        }
        let is_selector =
            |(name, _): &&(String, Word)| SELECTORS.iter().any(|end| name.ends_with(end));
        let is_named_so = |step: Step| {
            // A file of statements says nothing about the database that it is run on.
            let words =
                step.command.args.iter().filter(|word| {
                    !word.as_str().ends_with(".sql") && !word.as_str().contains(' ')
                });
            words
                .chain(step.command.env.iter().filter(is_selector).map(|(_, value)| value))
                .any(|word| has_sign(step, word.as_str()))
        };
        let is_ours = |step: Step| {
            let args = step.command.options("-e --env -u --user");
            let container = (step.is("docker podman") && args.operand(0) == "exec")
                .then(|| args.operand(1).to_owned());
            container.or_else(|| subject(step)).is_some_and(|name| self.0.contains(&name))
        };
        let is_plain_wrapper = |runner: &Step| {
            runner.is("docker podman docker-compose kubectl dotenv dotenvx env-cmd")
        };
        let mut chain = [step].into_iter().chain(step.runners().filter(is_plain_wrapper));
        let drops_test_database = || {
            let texts = command.args.iter().chain(&command.stdin);
            let mut found =
                texts.filter_map(|text| database::destructive(command, text.as_str())).peekable();
            found.peek().is_some()
                && found.all(|found| found.database.is_some_and(|name| has_sign(step, &name)))
        };
        // Compose names a stack after its folder.
        let in_test_folder =
            step.is("docker podman docker-compose") && has_sign(step, command.cwd.as_str());
        // Publishing an image is no less final for its name.
        !command.args.iter().any(|word| word == "push" && step.is("docker podman helm"))
            && (in_test_folder
                || chain.any(|step| is_named_so(step) || is_ours(step))
                || drops_test_database())
    }
}

/// The name of what a command creates or destroys.
fn subject(step: Step) -> Option<String> {
    let args = step.command.options("--name");
    let name = args.value("--name").or(args
        .operands
        .last()
        .copied()
        .filter(|_| !database::is_client(step.command)))?;
    Some(name.as_str().to_owned())
}

/// Whether a part of the name says that the thing is made to be thrown away.
pub fn has_sign(step: Step, name: &str) -> bool {
    // The project itself may lie in a folder of any name.
    let own = Path::new(name)
        .strip_prefix(&step.facts.project().root)
        .map_or(name.into(), Path::to_string_lossy);
    own.split(|c: char| !c.is_ascii_alphanumeric())
        .any(|part| SIGNS.iter().any(|sign| part.eq_ignore_ascii_case(sign)))
}
