//! Tells the user that a check could not be made, once for each session and cause.
//!
//! What a hook says while the client does not wait for it reaches only the model. So every notice is
//! parked in the session's state, and the next hook that is waited for delivers it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use harnesskit_hook::{HookEvent, Reply, Trigger};
use harnesskit_project::{Project, detect, state};

use super::result::{Cause, CheckKind};

const SANDBOX: &str = "HarnessKit runs no linter, type checker or test in this session, since \
    they would run outside the client's sandbox. The agent can run them inside it. To have them run \
    all the same, set \"checksOutsideSandbox\": true in .harnesskit/config.local.json.";

/// One check that could not be made.
pub struct Notice {
    /// The same for the same cause, whichever file was edited.
    key: String,
    /// What the user reads.
    pub text: String,
}

/// Who hears of a notice.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Audience {
    /// The user alone.
    User,
    /// The model too.
    UserAndModel,
}

impl Audience {
    /// All who may be told at this event. At the end of a turn, words for the model would start another.
    pub fn at(event: &HookEvent) -> Self {
        if event.trigger == Trigger::TurnEnd { Self::User } else { Self::UserAndModel }
    }
}

/// By key. A notice that has been delivered has no text.
type Parked = BTreeMap<String, Option<String>>;

fn file(project: &Project, session: &str) -> PathBuf {
    state::folder(project, session).join("notices.json")
}

impl Notice {
    /// Says why `tool` could not make a check of this kind.
    pub fn new(tool: &str, kind: CheckKind, cause: &Cause) -> Self {
        let job = kind.name();
        let (why, gist) = match cause {
            Cause::Missing => (
                format!(
                    "{tool} is not installed in this project or on PATH. Install the project's dependencies to get it."
                ),
                "missing".into(),
            ),
            Cause::TimedOut(limit) => (
                format!(
                    "{tool} timed out after {} s and was stopped. Set \"timeouts\": {{\"{job}\": SECONDS}} in the config to give it longer.",
                    limit.as_secs()
                ),
                "late".into(),
            ),
            Cause::Failed(words) => (format!("{tool} failed to run: {words}"), gist(words)),
            Cause::Unseen(reason) => (format!("{tool} {reason}"), gist(reason)),
            // One notice stands for all tools.
            Cause::Sandbox => return Self { key: "sandbox".into(), text: SANDBOX.into() },
        };
        Self {
            key: format!("{tool} {job} {gist}"),
            text: format!("HarnessKit could not check ({job}): {why}"),
        }
    }

    /// Parks it, and tells the model if it is news. One that cannot be parked is told at once.
    pub fn tell(
        &self,
        project: &Project,
        session: &str,
        reply: Reply,
        audience: Audience,
    ) -> Reply {
        match state::update(&file(project, session), |parked| self.park(parked)) {
            Ok(is_news) if is_news && audience == Audience::UserAndModel => {
                reply.tell_model(&self.text)
            }
            Ok(_) => reply,
            Err(_) => reply.tell_user(&self.text),
        }
    }

    /// Says whether it is news.
    fn park(&self, parked: &mut Parked) -> bool {
        let is_news = !parked.contains_key(&self.key);
        if is_news {
            parked.insert(self.key.clone(), Some(self.text.clone()));
        }
        is_news
    }
}

/// The words without places, counts and the names of source files.
fn gist(words: &str) -> String {
    let is_source = |word: &str| {
        word.split([':', '(', '\'', '"', '`']).any(|part| detect::is_source(Path::new(part)))
    };
    let lasting = words.split(' ').filter(|word| !is_source(word));
    lasting.flat_map(str::chars).filter(|c| c.is_alphabetic()).take(80).collect()
}

/// Adds the parked notices to the reply of a hook that the client waits for.
pub fn deliver(project: &Project, session: &str, mut reply: Reply) -> Reply {
    let file = file(project, session);
    if state::read::<Parked>(&file).values().all(Option::is_none) {
        return reply;
    }
    let taken = state::update(&file, |parked: &mut Parked| {
        parked.values_mut().filter_map(Option::take).collect::<Vec<String>>()
    });
    // If the file cannot be changed, they stay parked for the next hook.
    for text in taken.unwrap_or_default() {
        reply = reply.tell_user(&text);
    }
    reply
}
