//! The `--agent` option.

use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::setup::hook_file::Agent;

pub(crate) fn parser() -> impl TypedValueParser<Value = Agent> {
    PossibleValuesParser::new(Agent::all().map(|agent| agent.client.name())).try_map(|name| {
        Agent::all()
            .find(|agent| agent.client.name().eq_ignore_ascii_case(&name))
            .ok_or("no such client")
    })
}
