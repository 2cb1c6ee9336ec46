//! Sums up what a list of allow rules lets through.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use harnesskit_base::text;

use super::{broad_rules, rule};
use crate::settings::Entry;

const ANY_PROGRAM: &str = "ANY PROGRAM";

/// The rules for one program, host or path.
#[derive(Default)]
struct Group {
    rules: usize,
    /// One of them names the program and no subcommand or argument.
    is_whole: bool,
}

/// By tool: the programs, hosts or paths that its rules allow, those with most rules first.
pub(crate) fn summarise<'a>(
    entries: impl Iterator<Item = &'a Entry>,
) -> BTreeMap<String, Vec<String>> {
    let mut all: BTreeMap<String, BTreeMap<String, Group>> = BTreeMap::new();
    for entry in entries {
        let Target { tool, what, is_whole } = Target::of(entry);
        let groups = all.entry(text::one_line(tool, 40)).or_default();
        let group = groups.entry(text::one_line(&what, 60)).or_default();
        group.rules += 1;
        group.is_whole |= is_whole;
    }
    all.into_iter().map(|(tool, groups)| (tool, ranked(groups))).collect()
}

/// What one rule allows.
struct Target<'a> {
    tool: &'a str,
    what: String,
    /// It allows all of `what`, and not only a subcommand.
    is_whole: bool,
}

impl<'a> Target<'a> {
    fn of(entry: &'a Entry) -> Self {
        let rule = &entry.rule;
        if let Some(name) = rule.tool.strip_prefix("mcp__") {
            let server = name.split_once("__").map_or(name, |(server, _)| server);
            return Self::whole("MCP", server);
        }
        if broad_rules::runs_anything(rule) {
            return Self::whole(&rule.tool, ANY_PROGRAM);
        }
        match rule::specifier(&entry.text).as_deref() {
            None | Some("" | "*") => Self::whole(&rule.tool, "everything"),
            Some(_) if rule.is_shell() => {
                let (program, rest) = rule.start().split_once(' ').unwrap_or((rule.start(), ""));
                Self { tool: &rule.tool, what: program.into(), is_whole: rest.is_empty() }
            }
            Some(body) => Self::whole(&rule.tool, body.trim_start_matches("domain:")),
        }
    }

    fn whole(tool: &'a str, what: &str) -> Self {
        Self { tool, what: what.into(), is_whole: true }
    }
}

fn ranked(groups: BTreeMap<String, Group>) -> Vec<String> {
    let mut groups = Vec::from_iter(groups);
    groups.sort_by_key(|(what, group)| (what != ANY_PROGRAM, Reverse(group.rules)));
    groups
        .into_iter()
        .map(|(what, group)| if group.is_whole { what } else { format!("{what} (in part)") })
        .collect()
}
