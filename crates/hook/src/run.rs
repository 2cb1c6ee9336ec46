//! What every hook does alike: flags, reading the event, limits, panics and exit codes.

use std::error::Error;
use std::io::{IsTerminal, Read, Write};
use std::process::ExitCode;

use crate::{Event, EventError, Reply};

/// An edit's event holds the file twice; this leaves room for the largest that the client edits.
const MAX_INPUT_MIB: u64 = 128;

/// One hook binary.
#[derive(Clone, Copy)]
pub struct Hook {
    name: &'static str,
    about: &'static str,
    /// The event that it assumes when the input names none.
    event: &'static str,
    fails_closed: bool,
}

impl Hook {
    /// A hook that, when it breaks, says so and lets the work go on.
    pub const fn new(name: &'static str, event: &'static str, about: &'static str) -> Self {
        Self { name, about, event, fails_closed: false }
    }

    /// Makes it block the call when it breaks.
    pub const fn failing_closed(self) -> Self {
        Self { fails_closed: true, ..self }
    }

    pub fn name(self) -> &'static str {
        self.name
    }

    /// Answers the event on standard input with `answer`.
    pub fn run(self, answer: impl FnOnce(&Event) -> Result<Reply, Box<dyn Error>>) -> ExitCode {
        if let Some(flag) = std::env::args_os().nth(1) {
            return self.explain(flag.to_str().unwrap_or_default());
        }
        if std::io::stdin().is_terminal() {
            return self.explain("");
        }
        std::panic::set_hook(Box::new(move |panic| {
            // Only the place: a panic's own text may quote the input.
            let place = panic.location().map(ToString::to_string).unwrap_or_default();
            let cause = format!("it crashed at {place}; please report this");
            std::process::exit(self.failure(&cause).send(self.event).into());
        }));
        let mut name = None;
        let reply = read_input().map_err(Box::from).and_then(|bytes| {
            let json = String::from_utf8_lossy(&bytes);
            let event = Event::parse(json.trim_start_matches('\u{feff}'))?;
            name = event.name();
            answer(&event)
        });
        let reply = reply.unwrap_or_else(|error| self.failure(&error.to_string()));
        ExitCode::from(reply.send(name.as_deref().unwrap_or(self.event)))
    }

    fn failure(self, cause: &str) -> Reply {
        let name = self.name;
        match self.fails_closed {
            true => Reply::block(format!(
                "HarnessKit blocked this call because {name} could not check it: {cause}. Try the \
                 call again; if this repeats, ask the user to run `harnesskit doctor`."
            )),
            false => Reply::default().tell_user(&format!(
                "HarnessKit: {name} did not finish: {cause}. Your work is not affected. If this \
                 repeats, run `harnesskit doctor`."
            )),
        }
    }

    fn explain(self, flag: &str) -> ExitCode {
        let Self { name, about, event, .. } = self;
        let help = format!(
            "{about}\n\nUsage: {name} [--help | --version] < EVENT.json\n\n\
             A Claude Code hook: it reads one {event} event on standard input and answers on\n\
             standard output. `harnesskit init` registers it."
        );
        let _ = match flag {
            "-h" | "--help" => writeln!(std::io::stdout(), "{help}"),
            "-V" | "--version" => {
                writeln!(std::io::stdout(), "{name} {}", env!("CARGO_PKG_VERSION"))
            }
            _ => {
                let _ = writeln!(std::io::stderr(), "{help}");
                return ExitCode::from(if self.fails_closed { 2 } else { 1 });
            }
        };
        ExitCode::SUCCESS
    }
}

fn read_input() -> Result<Vec<u8>, EventError> {
    let limit = MAX_INPUT_MIB << 20;
    let mut bytes = Vec::with_capacity(4096);
    match std::io::stdin().lock().take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
        true => Err(EventError::TooLarge(MAX_INPUT_MIB)),
        false => Ok(bytes),
    }
}
