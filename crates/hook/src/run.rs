//! What every hook does alike: flags, reading the event, limits, panics and exit codes.

use std::error::Error;
use std::io::{IsTerminal, Read, Write};
use std::process::ExitCode;

use harnesskit_base::text::without_bom;
use harnesskit_base::{Environment, debug, debug_log};

use crate::call::{HookEvent, Reply, Trigger};
use crate::clients::{self, Answer, Client, claude, handler};
use crate::error::EventError;
use crate::notes::{continuation, postponed};

/// An edit's event holds the file twice; this leaves room for the largest that the client edits.
const MAX_INPUT_MIB: u64 = 128;

/// One hook binary.
#[derive(Clone, Copy)]
pub struct Hook {
    name: &'static str,
    about: &'static str,
    /// The event that it assumes when the input names none, as one piped by hand may not.
    trigger: Trigger,
    fails_closed: bool,
}

type Replied = Result<Reply, Box<dyn Error>>;

impl Hook {
    /// A hook that, when it breaks, says so and lets the work go on.
    pub const fn on(trigger: Trigger, name: &'static str, about: &'static str) -> Self {
        Self { name, about, trigger, fails_closed: false }
    }

    /// Makes it block the call when it breaks.
    pub const fn failing_closed(self) -> Self {
        Self { fails_closed: true, ..self }
    }

    /// The name of its binary.
    pub fn name(self) -> &'static str {
        self.name
    }

    /// Answers the event on standard input with `reply`.
    pub fn serve(self, reply: impl FnOnce(&HookEvent) -> Replied) -> ExitCode {
        if let Some(flag) = std::env::args_os().nth(1)
            && !handler::has_no_shell()
        {
            return self.explain(flag.to_str());
        }
        if std::io::stdin().is_terminal() {
            return self.explain(None);
        }
        debug_log::start(Environment::Process, self.name);
        let input = read_input();
        // Input that cannot be read still gets an answer, in the form of the handler's client.
        let text = String::from_utf8_lossy(input.as_deref().unwrap_or(b""));
        let json = without_bom(&text);
        let client = clients::sender(json, Environment::Process);
        let assumed = claude::event_name(self.trigger);
        std::panic::set_hook(Box::new(move |panic| {
            // Only the place: a panic's own text may quote the input.
            let place = panic.location().map(ToString::to_string).unwrap_or_default();
            let failure = self.failure(&format!("it crashed at {place}; please report this"));
            std::process::exit(print(&client.encode(&failure, assumed)).into());
        }));
        let mut event_name = assumed.to_owned();
        let replied = match &input {
            Ok(_) => self.answer(json, client, &mut event_name, reply),
            Err(error) => Err(error.to_string().into()),
        };
        let reply = replied.unwrap_or_else(|error| self.failure(&error.to_string()));
        ExitCode::from(print(&client.encode(&reply, &event_name)))
    }

    /// Decodes the event and asks `reply`. It sets `event_name` as soon as that is known.
    fn answer(
        self,
        json: &str,
        client: &dyn Client,
        event_name: &mut String,
        reply: impl FnOnce(&HookEvent) -> Replied,
    ) -> Replied {
        let environment = Environment::Process;
        let mut event = client.decode(json, self.trigger)?;
        event.client = (client.name() != clients::DEFAULT.name()).then(|| client.name());
        event.start_folder = event.start_folder.or_else(|| client.start_folder(environment));
        if event.digest == 0 {
            // The linter's two handlers get the same input, but are no copies of each other.
            let checks =
                handler::checks(environment).filter(|checks| checks != handler::ALL_CHECKS);
            event.digest = HookEvent::digest_of((json, checks));
        }
        event_name.clone_from(&event.name);
        debug!("{}, tool {:?}, session {:?}", event.name, event.call.tool, event.session_id);
        if client.continues_by_prompt() && continuation::consume(environment, &event) {
            event.prompt = None;
        }
        if event.trigger == Trigger::Prompt {
            debug!(
                "typed characters: {:?}",
                event.prompt.as_ref().map(|text| text.chars().count())
            );
        }
        let mut reply = reply(&event)?;
        // A refusal would make the client drop what the user has typed.
        if event.goes_on_for_words || matches!(event.trigger, Trigger::Prompt | Trigger::Interrupt)
        {
            reply = reply.in_words();
        }
        if client.continues_by_prompt() {
            continuation::note(environment, &event, &reply);
        }
        if !client.passes_on_warnings() {
            reply = postponed::defer_or_deliver(environment, &event, reply);
        }
        Ok(reply)
    }

    /// What it says when it cannot do its work.
    pub fn failure(self, cause: &str) -> Reply {
        let name = self.name;
        debug!("it failed: {cause}");
        if self.fails_closed {
            Reply::block(format!(
                "HarnessKit blocked this call because {name} could not check it: {cause}. Try the \
                 call again; if this repeats, ask the user to run `harnesskit doctor`."
            ))
        } else {
            Reply::default().tell_user(&format!(
                "HarnessKit: {name} did not finish: {cause}. Your work is not affected. If this \
                 repeats, run `harnesskit doctor`."
            ))
        }
    }

    /// Answers a person who has started the hook by hand.
    fn explain(self, flag: Option<&str>) -> ExitCode {
        let Self { name, about, .. } = self;
        let event = claude::event_name(self.trigger);
        let help = format!(
            "{about}\n\nUsage: {name} [--help | --version] < EVENT.json\n\n\
             A hook for coding agents: it reads one {event} event on standard input and answers on\n\
             standard output. `harnesskit init` registers it."
        );
        let _ = match flag {
            Some("-h" | "--help") => writeln!(std::io::stdout(), "{help}"),
            Some("-V" | "--version") => {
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

/// Returns the exit code. A closed pipe must not turn a block into a crash: the code still carries it.
fn print(answer: &Answer) -> u8 {
    if let Some(text) = &answer.stdout {
        let _ = writeln!(std::io::stdout(), "{text}");
    }
    if let Some(text) = &answer.stderr {
        let _ = writeln!(std::io::stderr(), "{text}");
    }
    let printed = answer.stdout.as_ref().map_or(0, String::len);
    debug!("it answers with {printed} bytes and exit code {}", answer.exit_code);
    answer.exit_code
}

fn read_input() -> Result<Vec<u8>, EventError> {
    let limit = MAX_INPUT_MIB << 20;
    let mut bytes = Vec::with_capacity(4096);
    let length = std::io::stdin().lock().take(limit + 1).read_to_end(&mut bytes)?;
    if length as u64 > limit {
        return Err(EventError::TooLarge(MAX_INPUT_MIB));
    }
    Ok(bytes)
}
