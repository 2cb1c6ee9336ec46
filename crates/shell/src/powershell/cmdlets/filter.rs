//! `Where-Object` on a listing, as further tests of the `find` that stands for the listing.
//!
//! Without it, `gci -r | ? Name -eq __pycache__ | ri -r` would read as deleting everything.

use crate::Word;
use crate::powershell::binding::Bound;
use crate::powershell::shell::Shell;
use crate::powershell::syntax::Node;
use crate::powershell::value::{Value, Values};

pub(super) const OPERATORS: &str = "eq ne like notlike in notin match notmatch";

/// The listings in `values`, narrowed by the filter. What is no listing, or not understood, stays.
pub(super) fn narrowed(shell: &mut Shell, bound: &Bound, values: Values) -> Values {
    let tests = match bound.get("filterscript") {
        Some([Value::Block(block)]) => match &block.body[..] {
            [condition] => at_most(condition),
            _ => None,
        },
        Some([Value::Text(property)]) => OPERATORS.split(' ').find_map(|operator| {
            let texts = bound.words(operator);
            let texts: Option<Vec<&str>> = texts.iter().map(Word::literal).collect();
            comparison(property.as_str(), operator, &texts?)
        }),
        _ => None,
    };
    let Some(tests) = tests else { return values };
    values.into_iter().flat_map(|value| with_tests(shell, value, &tests)).collect()
}

/// If `value` is a listing made in this folder, records its `find` again with further `tests`.
fn with_tests(shell: &mut Shell, value: Value, tests: &[String]) -> Values {
    let listing = shell.listing_behind(&value.word());
    let Some(find) = listing.filter(|find| find.cwd == shell.walker.scope.cwd) else {
        return vec![value];
    };
    let mut args = find.args.clone();
    // The tests go before a `-print` at the end.
    let end =
        if args.last().is_some_and(|last| last == "-print") { args.len() - 1 } else { args.len() };
    args.splice(end..end, tests.iter().map(Word::new));
    shell.captured(|shell| shell.lower("find", &args))
}

/// Tests that let through all that the condition does, and maybe more.
fn at_most(condition: &Node) -> Option<Vec<String>> {
    match bare(condition) {
        Node::Binary(left, operator, right) if name(operator) == "and" => {
            match (at_most(left), at_most(right)) {
                (Some(left), Some(right)) => Some([left, right].concat()),
                (left, right) => left.or(right),
            }
        }
        other => exactly(other),
    }
}

/// Tests that let through just what the condition does.
fn exactly(condition: &Node) -> Option<Vec<String>> {
    match bare(condition) {
        Node::Not(inner) => Some(group(["!".into()].into_iter().chain(exactly(inner)?))),
        Node::Binary(left, operator, right) => match name(operator).as_str() {
            "and" => Some(group([exactly(left)?, exactly(right)?].concat())),
            "or" => Some(group([exactly(left)?, vec!["-o".into()], exactly(right)?].concat())),
            "contains" => comparison(property(right)?, "in", &texts(left)?),
            "notcontains" => comparison(property(right)?, "notin", &texts(left)?),
            operator => comparison(property(left)?, operator, &texts(right)?),
        },
        other => property(other)?
            .eq_ignore_ascii_case("psiscontainer")
            .then(|| vec!["-type".into(), "d".into()]),
    }
}

fn comparison(property: &str, operator: &str, texts: &[&str]) -> Option<Vec<String>> {
    let (test, start) = match property.to_lowercase().as_str() {
        "name" => ("-iname", ""),
        "extension" => ("-iname", "*"),
        // A listing's paths may be relative, so only a pattern with an open start fits them.
        "fullname"
            if operator.ends_with("match") || texts.iter().all(|text| text.starts_with('*')) =>
        {
            ("-ipath", "")
        }
        _ => return None,
    };
    let globs: Vec<String> = match operator.trim_start_matches("not") {
        "eq" | "ne" | "like" | "in" => texts.iter().map(|text| text.replace('\\', "/")).collect(),
        "match" => {
            texts.iter().flat_map(|text| text.split('|')).map(as_glob).collect::<Option<_>>()?
        }
        _ => return None,
    };
    if globs.is_empty() {
        return None;
    }
    let each = globs.iter().flat_map(|glob| ["-o".into(), test.into(), format!("{start}{glob}")]);
    let mut tests = group(each.skip(1));
    if operator == "ne" || operator.starts_with("not") {
        tests.insert(0, "!".to_owned());
    }
    Some(group(tests))
}

/// In a path, `\\` is the separator.
fn as_glob(regex: &str) -> Option<String> {
    crate::text::glob_for_regex(&regex.replace(r"\\", "/"))
}

fn group(tests: impl IntoIterator<Item = String>) -> Vec<String> {
    ["(".to_owned()].into_iter().chain(tests).chain([")".to_owned()]).collect()
}

fn name(operator: &str) -> String {
    operator.trim_start_matches('-').to_lowercase()
}

/// The node without brackets around it.
fn bare(node: &Node) -> &Node {
    match node {
        Node::Group(inner) | Node::Pipeline(inner) if inner.len() == 1 => bare(&inner[0]),
        _ => node,
    }
}

/// `Name`, of `$_.Name`.
fn property(node: &Node) -> Option<&str> {
    let Node::Member(object, name) = bare(node) else { return None };
    let Node::Variable(variable) = &**object else { return None };
    (variable == "_" || variable.eq_ignore_ascii_case("psitem")).then_some(name)
}

fn texts(node: &Node) -> Option<Vec<&str>> {
    match bare(node) {
        Node::Text(text) => Some(vec![text]),
        Node::Template(parts) if parts.len() == 1 => texts(&parts[0]),
        Node::List(items) | Node::Group(items) => {
            Some(items.iter().map(texts).collect::<Option<Vec<_>>>()?.concat())
        }
        _ => None,
    }
}
