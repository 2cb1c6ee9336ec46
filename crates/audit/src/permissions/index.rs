//! Finds the few rules that may match a call, however many there are.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::rule::{Pattern, Rule};

/// What a rule is filed under.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key<'a> {
    /// How the subject starts and ends.
    Edges { tool: &'a str, start: &'a str, end: &'a str },
    /// One component of the path.
    Component { tool: &'a str, name: &'a str },
    /// How the tool's name starts.
    ToolPrefix(&'a str),
}

impl<'a> Key<'a> {
    fn of(rule: &'a Rule) -> Self {
        let tool = rule.tool.as_str();
        if let Some((prefix, _)) = tool.split_once('*') {
            return Self::ToolPrefix(prefix);
        }
        if let Pattern::Path(glob) = &rule.pattern
            && let Some(name) = glob.rsplit('/').next()
            && !name.contains(['*', '?', '['])
        {
            return Self::Component { tool, name };
        }
        Self::Edges { tool, start: rule.start(), end: rule.end() }
    }
}

/// Each rule is filed under text that every subject which it matches must have. A look-up tries
/// each key that the subject could have.
#[derive(Default)]
pub(crate) struct Index<'a> {
    /// The indices of the rules.
    places: HashMap<Key<'a>, Vec<usize>>,
    /// By the length of each start, the lengths of the ends that go with it.
    edges: BTreeMap<usize, BTreeSet<usize>>,
}

impl<'a> Index<'a> {
    pub(crate) fn new(rules: impl Iterator<Item = (usize, &'a Rule)>) -> Self {
        let mut index = Self::default();
        for (at, rule) in rules {
            index.places.entry(Key::of(rule)).or_default().push(at);
            index.edges.entry(rule.start().len()).or_default().insert(rule.end().len());
        }
        index
    }

    /// The indices of the rules that may match, the widest first.
    pub(crate) fn candidates<'s>(
        &'s self,
        tool: &'s str,
        subject: &'s str,
    ) -> impl Iterator<Item = usize> + 's {
        let places: &'s HashMap<Key<'s>, Vec<usize>> = &self.places;
        let tools = (0..=tool.len()).filter_map(|length| tool.get(..length)).map(Key::ToolPrefix);
        let edges = self.edges.range(..=subject.len()).flat_map(move |(start, ends)| {
            ends.range(..=subject.len() - start).filter_map(move |end| {
                let start = subject.get(..*start)?;
                let end = subject.get(subject.len() - end..)?;
                Some(Key::Edges { tool, start, end })
            })
        });
        let is_path =
            subject.starts_with('/') || (cfg!(windows) && subject.get(1..3) == Some(":/"));
        let path = if is_path { subject } else { "" };
        let components = path.split_terminator('/');
        let keys = edges.chain(components.map(move |name| Key::Component { tool, name }));
        tools.chain(keys).filter_map(|key| places.get(&key)).flatten().copied()
    }
}
