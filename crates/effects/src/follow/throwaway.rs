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
/// Their words may say which database or stack the command that they run is about.
const PLAIN_WRAPPERS: &str = "docker podman docker-compose kubectl dotenv dotenvx env-cmd";
/// Variables that say which database or stack is meant, by the end of their names.
const SELECTORS: &[&str] = &["_ENV", "_URL", "_URI", "DATABASE", "_DB", "_NAME", "COMPOSE_FILE"];

/// The names of what the call has created so far.
#[derive(Default)]
pub(super) struct Created(BTreeSet<String>);

impl Created {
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
        // Publishing an image is no less final for its name.
        if step.is("docker podman helm") && command.args.iter().any(|word| word == "push") {
            return false;
        }
        // Compose names a stack after its folder.
        if step.is("docker podman docker-compose") && is_named_throwaway(step, command.cwd.as_str())
        {
            return true;
        }
        let wrappers = step.runners().filter(|runner| runner.is(PLAIN_WRAPPERS));
        let mut chain = [step].into_iter().chain(wrappers);
        chain.any(|step| names_throwaway(step) || self.has_subject_of(step))
            || drops_only_test_databases(step)
    }

    fn has_subject_of(&self, step: Step) -> bool {
        let args = step.command.options("-e --env -u --user");
        if step.is("docker podman") && args.operand(0) == "exec" {
            return self.0.contains(args.operand(1));
        }
        subject(step).is_some_and(|name| self.0.contains(&name))
    }
}

/// Whether one of the step's words or variables names a thing that is made to be thrown away.
fn names_throwaway(step: Step) -> bool {
    let command = step.command;
    // A file of statements says nothing about the database that it is run on.
    let words = command
        .args
        .iter()
        .map(Word::as_str)
        .filter(|word| !word.ends_with(".sql") && !word.contains(' '));
    let values = command
        .env
        .iter()
        .filter(|(name, _)| SELECTORS.iter().any(|end| name.ends_with(end)))
        .map(|(_, value)| value.as_str());
    words.chain(values).any(|name| is_named_throwaway(step, name))
}

fn drops_only_test_databases(step: Step) -> bool {
    let command = step.command;
    let texts = command.args.iter().chain(&command.stdin);
    let mut statements =
        texts.filter_map(|text| database::destructive(command, text.as_str())).peekable();
    statements.peek().is_some()
        && statements
            .all(|statement| statement.database.is_some_and(|name| is_named_throwaway(step, &name)))
}

/// The name of what a command creates or destroys.
fn subject(step: Step) -> Option<String> {
    let args = step.command.options("--name");
    let name = match args.value("--name") {
        Some(name) => name,
        None if database::is_client(step.command) => return None,
        None => args.operands.last()?,
    };
    Some(name.as_str().to_owned())
}

/// Whether a part of the name says that the thing is made to be thrown away.
pub fn is_named_throwaway(step: Step, name: &str) -> bool {
    // The project itself may lie in a folder of any name.
    let own = Path::new(name)
        .strip_prefix(&step.facts.project().root)
        .map_or(name.into(), Path::to_string_lossy);
    own.split(|c: char| !c.is_ascii_alphanumeric())
        .any(|part| SIGNS.iter().any(|sign| part.eq_ignore_ascii_case(sign)))
}
