//! Finds the few rules that may match a call, however many there are.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::rule::{Pattern, Rule};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key<'a> {
    /// A tool, and how the subject starts and ends.
    Edges(&'a str, &'a str, &'a str),
    /// A tool, and one part of the path.
    Part(&'a str, &'a str),
    /// How the tool's name starts.
    Tools(&'a str),
}

#[derive(Default)]
pub(crate) struct Index<'a> {
    places: HashMap<Key<'a>, Vec<usize>>,
    /// By the length of each start, the lengths of the ends that go with it.
    edges: BTreeMap<usize, BTreeSet<usize>>,
}

impl<'a> Index<'a> {
    pub(crate) fn new(rules: impl Iterator<Item = (usize, &'a Rule)>) -> Self {
        let mut index = Self::default();
        for (at, rule) in rules {
            let name = match &rule.pattern {
                Pattern::Path(glob) => {
                    glob.rsplit('/').next().filter(|name| !name.contains(['*', '?', '[']))
                }
                _ => None,
            };
            let key = match (rule.tool.split_once('*'), name) {
                (Some((start, _)), _) => Key::Tools(start),
                (None, Some(name)) => Key::Part(&rule.tool, name),
                (None, None) => Key::Edges(&rule.tool, rule.start(), rule.end()),
            };
            index.places.entry(key).or_default().push(at);
            index.edges.entry(rule.start().len()).or_default().insert(rule.end().len());
        }
        index
    }

    /// The places of the rules that may match, the widest first.
    pub(crate) fn candidates<'s>(
        &'s self,
        tool: &'s str,
        subject: &'s str,
    ) -> impl Iterator<Item = usize> + 's {
        let places: &'s HashMap<Key<'s>, Vec<usize>> = &self.places;
        let tools = (0..=tool.len()).filter_map(|length| tool.get(..length)).map(Key::Tools);
        let edges = self.edges.range(..=subject.len()).flat_map(move |(start, ends)| {
            ends.range(..=subject.len() - start).filter_map(move |end| {
                Some(Key::Edges(tool, subject.get(..*start)?, subject.get(subject.len() - end..)?))
            })
        });
        let is_path =
            subject.starts_with('/') || (cfg!(windows) && subject.get(1..3) == Some(":/"));
        let parts = subject.split('/').filter(move |_| is_path);
        let keys = edges.chain(parts.map(move |part| Key::Part(tool, part)));
        tools.chain(keys).filter_map(|key| places.get(&key)).flatten().copied()
    }
}
