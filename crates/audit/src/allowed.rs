//! Sums up what a list of allow rules lets through.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use harnesskit_base::text;

use crate::settings::Entry;
use crate::{broad_rules, rule};

const ANY_PROGRAM: &str = "ANY PROGRAM";

/// The rules for one program, host or path.
#[derive(Default)]
struct Group {
    rules: usize,
    /// One of them names the program and no subcommand or argument.
    is_whole: bool,
}

pub(crate) fn summarise<'a>(
    entries: impl Iterator<Item = &'a Entry>,
) -> BTreeMap<String, Vec<String>> {
    let mut all: BTreeMap<String, BTreeMap<String, Group>> = BTreeMap::new();
    for Entry { rule, text, .. } in entries {
        let body = rule::tool_and_specifier(text).and_then(|(_, body)| body);
        let (tool, what, is_whole) = match (rule.tool.strip_prefix("mcp__"), body.as_deref()) {
            (Some(name), _) => ("MCP", name.split("__").next().unwrap_or_default(), true),
            _ if broad_rules::runs_anything(rule) => (rule.tool.as_str(), ANY_PROGRAM, true),
            (_, None | Some("" | "*")) => (rule.tool.as_str(), "everything", true),
            _ if rule.is_shell() => {
                let (program, rest) = rule.start().split_once(' ').unwrap_or((rule.start(), ""));
                (rule.tool.as_str(), program, rest.is_empty())
            }
            (_, Some(body)) => (rule.tool.as_str(), body.trim_start_matches("domain:"), true),
        };
        let groups = all.entry(text::one_line(tool, 40)).or_default();
        let group = groups.entry(text::one_line(what, 60)).or_default();
        group.rules += 1;
        group.is_whole |= is_whole;
    }
    all.into_iter().map(|(tool, groups)| (tool, ranked(groups))).collect()
}

fn ranked(groups: BTreeMap<String, Group>) -> Vec<String> {
    let mut groups = Vec::from_iter(groups);
    groups.sort_by_key(|(what, group)| (what != ANY_PROGRAM, Reverse(group.rules)));
    let label = |(what, group): (String, Group)| {
        if group.is_whole { what } else { format!("{what} (in part)") }
    };
    groups.into_iter().map(label).collect()
}
