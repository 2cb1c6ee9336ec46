//! Works out the value of an expression, and records the commands in it.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::shell::Shell;
use super::syntax::Node;
use super::value::{Value, Values, derived, one, text, unknown};
use crate::Word;
use crate::limits::MAX_NESTING;

impl Shell<'_, '_> {
    pub(super) fn value(&mut self, node: &Node) -> Values {
        if !self.walker.in_time() {
            return Vec::new();
        }
        let values = match node {
            Node::Text(text) => one(Word::new(text)),
            Node::Number(number) => vec![Value::Number(*number)],
            Node::Template(parts) => self.template(parts),
            Node::Variable(name) => self.variable(name),
            Node::List(items) => items.iter().flat_map(|item| self.value(item)).collect(),
            Node::Table(entries) => table(
                entries.iter().map(|(key, value)| (self.key(key), self.value(value))).collect(),
            ),
            Node::Block(block) => vec![Value::Block(block.clone())],
            Node::Group(body) => match &body[..] {
                // In brackets, an assignment has a value.
                [Node::Assign { target, operator, value }] => self.assign(target, operator, value),
                _ => self.captured(|shell| shell.statements(body)),
            },
            Node::Type(name) => vec![Value::Type(name.clone())],
            Node::Cast(name, operand) => {
                let values = self.value(operand);
                match name.as_str() {
                    "void" => Vec::new(),
                    "bool" => unknown(),
                    _ => values,
                }
            }
            Node::Member(target, name) => {
                let targets = self.value(target);
                self.property(&targets, name)
            }
            Node::Method { target, name, args, typed } => {
                let targets = self.value(target);
                let args: Vec<Values> = args.iter().map(|arg| self.value(arg)).collect();
                let first = self.walker.script.commands.len();
                let result = self.captured(|shell| shell.method(&targets, name, &args));
                self.walker.note_typed(first, typed);
                result
            }
            Node::Index(target, index) => element(self.value(target), &self.value(index)),
            Node::Binary(left, operator, right) => {
                let left = self.value(left);
                let right = self.value(right);
                self.operate(left, operator, right)
            }
            Node::Not(operand) => {
                self.value(operand);
                unknown()
            }
            Node::Opaque(operands) => {
                for operand in operands {
                    self.value(operand);
                }
                unknown()
            }
            _ => self.captured(|shell| shell.statement(node)),
        };
        self.counted(values)
    }

    /// A table's keys have no letter case.
    fn key(&mut self, node: &Node) -> String {
        text(&self.value(node)).text.to_lowercase()
    }

    fn template(&mut self, parts: &[Node]) -> Values {
        let parts: Vec<Word> = parts.iter().map(|part| text(&self.value(part))).collect();
        one(Word::joined(&parts, ""))
    }

    /// Returns the new value.
    pub(super) fn assign(&mut self, target: &Node, operator: &str, value: &Node) -> Values {
        let mut values = match value {
            Node::Assign { target, operator, value } => self.assign(target, operator, value),
            _ => self.value(value),
        };
        if let Some(operator) = operator.strip_suffix('=')
            && !operator.is_empty()
        {
            let before = self.value(target);
            // A list of one looks like a string here. It is lists that are built up this way.
            let is_text = matches!(target, Node::Variable(name) if name.starts_with("env:"))
                || values.first().is_some_and(|added| continues_text(&added.word()));
            values = match operator {
                "+" if !is_text && matches!(before[..], [Value::Text(_)]) => {
                    [before, values].concat()
                }
                _ => self.operate(before, operator, values),
            };
        }
        self.store(target, values.clone());
        values
    }

    fn store(&mut self, target: &Node, values: Values) {
        match target {
            Node::Variable(name) => self.set(name, values),
            Node::Cast(_, variable) => self.store(variable, values),
            // `$a, $b = …` gives the last one all that is left.
            Node::List(targets) => {
                let is_known = values.iter().all(|value| value.word().literal().is_some());
                for (index, target) in targets.iter().enumerate() {
                    let count = if index + 1 == targets.len() { values.len() } else { 1 };
                    let share = values.iter().skip(index).take(count).cloned().collect();
                    self.store(target, if is_known { share } else { unknown() });
                }
            }
            Node::Member(owner, key) => self.store_entry(owner, key.clone(), values),
            Node::Index(owner, key) => {
                let key = self.key(key);
                self.store_entry(owner, key, values);
            }
            _ => {}
        }
    }

    fn store_entry(&mut self, owner: &Node, key: String, values: Values) {
        if let [Value::Table(entries)] = &self.value(owner)[..] {
            let mut entries = BTreeMap::clone(entries);
            entries.insert(key, values);
            self.store(owner, table(entries));
        }
    }
}

/// Whether text that is added with `+=` goes on a string, as `\bin` and `.bak` do.
fn continues_text(added: &Word) -> bool {
    let is_relative = ["./", ".\\", ".."].iter().any(|start| added.text.starts_with(start));
    added.text.starts_with(['\\', '/', ' ', '\n', '\r', ';', ',', '.']) && !is_relative
}

/// `$t = @{ a = $t }` nests once more with each use, so past a limit the table is unknown.
fn table(entries: BTreeMap<String, Values>) -> Values {
    fn depth(entries: &BTreeMap<String, Values>) -> usize {
        let inner = entries.values().flatten().map(|value| match value {
            Value::Table(inner) => depth(inner),
            _ => 0,
        });
        1 + inner.max().unwrap_or(0)
    }
    if depth(&entries) > MAX_NESTING { unknown() } else { vec![Value::Table(Rc::new(entries))] }
}

fn element(values: Values, index: &[Value]) -> Values {
    match (&values[..], index) {
        ([Value::Table(entries)], _) => {
            let key = text(index).text.to_lowercase();
            entries.get(&key).cloned().unwrap_or_else(unknown)
        }
        // Any line of a command's output stands for all of it.
        ([Value::Text(word)], _) if word.literal().is_none() => match word.before_output() {
            Some("") => values,
            _ => one(derived(&values)),
        },
        (_, [Value::Number(number)]) => {
            let at = if *number < 0 { *number + values.len() as i64 } else { *number };
            let found = usize::try_from(at).ok().and_then(|at| values.get(at));
            found.map_or_else(unknown, |value| vec![value.clone()])
        }
        // It may be any of them.
        _ => values,
    }
}
