//! The events around calls: a session's start and end, and a turn's.

use std::time::{Duration, Instant};

use harnesskit_base::{debug, text};
use harnesskit_hook::{HookEvent, Reply};
use harnesskit_project::config::Config;
use harnesskit_project::{Project, log};
use harnesskit_timeline::{
    Access, Error, Interrupt, Limits, PATIENCE, ProjectLocation, Recipient, Timeline, WentBack,
    is_on, remove_expired_stores,
};

use super::after::in_waiting_stores;
use super::{background, places, words};

/// How much of a prompt names its turn.
const MAX_PROMPT: usize = 200;
/// The user waits for these events, and a later one can do their work.
const SHORT_PATIENCE: Duration = Duration::from_millis(300);

/// Has the background take the first copy, so that no call waits for it.
pub(crate) fn start(event: &HookEvent, project: &Project, config: &Config) {
    let here = ProjectLocation::of(project);
    if event.session_id.is_none() || !is_on(config) || here.is_too_wide {
        return;
    }
    // The first call meets the same fault, and tells.
    if let Err(error) = begin_session(event, &here, config) {
        debug!("no first copy: {error}");
    }
}

fn begin_session(event: &HookEvent, here: &ProjectLocation, config: &Config) -> Result<(), Error> {
    let mut timeline = Timeline::create(&here.home(), SHORT_PATIENCE)?;
    timeline.set_limits(Limits::of(config));
    let workplace = places::workplace(here, config, event);
    timeline.begin_session(&workplace, &places::added(here, event));
    timeline.commit()?;
    background::start(timeline);
    Ok(())
}

/// Ends what is left of the last turn, tells of its losses, and begins the next.
pub(crate) fn prompt(event: &HookEvent, project: &Project) -> Reply {
    let session = log::session_id(event);
    let reply = in_waiting_stores(event, project, PATIENCE, Reply::default(), |timeline| {
        timeline.interrupt(&session, None)?;
        Ok(timeline.take_notices(&session, Recipient::MainAgent))
    });
    match begin_turn(event, project) {
        Ok(Some(went_back)) => reply.tell_model(&words::went_back(project, &went_back)),
        Ok(None) => reply,
        // Without a record, the turn begins at its first call, and only lacks its prompt.
        Err(error) => {
            debug!("the prompt is not on record: {error}");
            reply
        }
    }
}

/// Returns what the user has taken back since the session's last prompt.
fn begin_turn(event: &HookEvent, project: &Project) -> Result<Option<WentBack>, Error> {
    let here = ProjectLocation::of(project);
    let config = project.config();
    let Some(prompt) = &event.prompt else { return Ok(None) };
    if !is_on(&config) {
        return Ok(None);
    }
    let mut timeline = Timeline::create(&here.home(), PATIENCE)?;
    let workplace = places::workplace(&here, &config, event);
    timeline.set_added_folders(&workplace.session, &places::added(&here, event));
    timeline.begin_turn(&workplace, text::one_line(prompt, MAX_PROMPT), event.prompt_id.clone());
    let went_back = timeline.take_undos(&workplace.session);
    timeline.commit()?;
    background::release(timeline);
    Ok(went_back)
}

/// Closes the step that the user has cut short. No client shows a reply now, so its notice waits.
pub(crate) fn interrupt(event: &HookEvent, project: &Project) -> Reply {
    let is_refusal = event.subject.as_deref() == Some("permission_denied");
    let why = if is_refusal { Interrupt::Refused } else { Interrupt::Stopped };
    in_waiting_stores(event, project, PATIENCE, Reply::default(), |timeline| {
        timeline.interrupt(&log::session_id(event), Some(why))?;
        Ok(Vec::new())
    })
}

/// Closes the session's calls, so that what the user does next is put down to none of them.
pub(crate) fn end_turn(event: &HookEvent, project: &Project, reply: Reply) -> Reply {
    let session = log::session_id(event);
    in_waiting_stores(event, project, PATIENCE, reply, |timeline| {
        timeline.end_turn(&session, event.has_background_jobs)?;
        Ok(timeline.take_notices(&session, Recipient::Anyone))
    })
}

/// At a session's end: clears away what has outlived its days or does not fit.
pub(crate) fn tidy_up(project: &Project, config: &Config) {
    if let Err(error) = clean_store(project, config) {
        debug!("the store is not cleaned up: {error}");
    }
    remove_expired_stores();
}

fn clean_store(project: &Project, config: &Config) -> Result<(), Error> {
    let home = ProjectLocation::of(project).home();
    let Some(mut timeline) = Timeline::of(&home, Access::Write, SHORT_PATIENCE)? else {
        return Ok(());
    };
    if timeline.set_limits(Limits::of(config)) {
        timeline.commit()?;
    }
    if !timeline.needs_cleaning() {
        return Ok(());
    }
    if timeline.is_small() {
        return timeline.clean_up(Instant::now() + SHORT_PATIENCE);
    }
    background::start(timeline);
    Ok(())
}
