//! Tells the user that a check could not be made, once for each session and cause.
//!
//! What a hook says while the client does not wait for it reaches only the model. So every notice is
//! parked in the session's state, and the next hook that is waited for delivers it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use harnesskit_hook::Reply;
use harnesskit_project::{Project, detect, state};

use crate::outcome::Cause;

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

/// By key. A notice that has been delivered has no text.
type Parked = BTreeMap<String, Option<String>>;

fn file(project: &Project, session: &str) -> PathBuf {
    state::folder(project, session).join("notices.json")
}

impl Notice {
    /// `job` is the check's key under `commands` and `timeouts` in the config.
    pub fn new(tool: &str, job: &str, cause: &Cause) -> Self {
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
    pub fn tell(&self, project: &Project, session: &str, reply: Reply, to_model: bool) -> Reply {
        let park = |parked: &mut Parked| {
            let is_news = !parked.contains_key(&self.key);
            parked.entry(self.key.clone()).or_insert_with(|| Some(self.text.clone()));
            is_news
        };
        match state::update(&file(project, session), park) {
            Ok(true) if to_model => reply.tell_model(&self.text),
            Ok(_) => reply,
            Err(_) => reply.tell_user(&self.text),
        }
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
pub fn deliver(project: &Project, session: &str, reply: Reply) -> Reply {
    let file = file(project, session);
    if state::read::<Parked>(&file).values().all(Option::is_none) {
        return reply;
    }
    let take = |parked: &mut Parked| parked.values_mut().filter_map(Option::take).collect();
    let texts: Vec<String> = state::update(&file, take).unwrap_or_default();
    texts.iter().fold(reply, |reply, text| reply.tell_user(text))
}
