//! Follows control flow through the syntax tree. Each method returns what its node prints.

use std::rc::Rc;

use rable::{ListItem, ListOperator, Node, NodeKind};

use crate::Word;
use crate::bash::condition::Outcome;
use crate::bash::scope::Function;
use crate::bash::simple::raw;
use crate::bash::status::Position;
use crate::bash::walk::Walker;
use crate::caller::Lines;

impl Walker<'_> {
    /// Reads the text that the reading is about.
    pub(crate) fn whole_text(&mut self, text: &str) {
        self.text_at(self.picks_branches().then(|| Lines::new(None, text)), text);
        self.run_traps();
    }

    /// Reads text as commands of the current shell.
    pub(crate) fn text(&mut self, text: &str) -> Word {
        self.text_at(None, text)
    }

    /// Without `lines`, its commands count as written where the current one is.
    pub(crate) fn text_at(&mut self, lines: Option<Rc<Lines>>, text: &str) -> Word {
        self.in_file(lines, |walker| {
            let mut printed = Word::default();
            let (nodes, last) = (walker.parse(text), walker.position);
            for (index, node) in nodes.iter().enumerate() {
                if index > 0 {
                    walker.scope.go_on_regardless();
                }
                let position = if index + 1 < nodes.len() { last.before_another() } else { last };
                printed.push(&walker.at(position, |walker| walker.node(node)));
            }
            printed
        })
    }

    /// Runs `work` on nodes that were parsed from another text.
    pub(crate) fn in_file(
        &mut self,
        lines: Option<Rc<Lines>>,
        work: impl FnOnce(&mut Self) -> Word,
    ) -> Word {
        let outer = (std::mem::replace(&mut self.lines, lines), self.origin);
        let printed = self.indirectly(work);
        (self.lines, self.origin) = outer;
        printed
    }

    pub(crate) fn node(&mut self, node: &Node) -> Word {
        if !self.in_time() || self.course.jump.is_some() {
            return Word::default();
        }
        if let Some(lines) = self.lines.as_ref().filter(|_| !node.span.is_empty()) {
            self.origin = lines.origin(node.span.start);
        }
        match hides_status(node) {
            true => self.ignoring_status(|walker| walker.construct(node)),
            false => self.construct(node),
        }
    }

    fn construct(&mut self, node: &Node) -> Word {
        match &node.kind {
            NodeKind::Command { assignments, words, redirects } => {
                self.simple(assignments, words, redirects)
            }
            NodeKind::Pipeline { commands, .. } => self.pipeline(commands),
            NodeKind::List { items } => self.list(items),
            NodeKind::Subshell { body, redirects } => {
                self.compound(redirects, |walker| walker.in_subshell(|walker| walker.node(body)))
            }
            NodeKind::BraceGroup { body, redirects } => {
                self.compound(redirects, |walker| walker.node(body))
            }
            NodeKind::ForArith { init, body, redirects, .. } => {
                self.compound(redirects, |walker| {
                    walker.arithmetic(init);
                    walker.if_succeeded(Outcome::default(), |walker| walker.node(body))
                })
            }
            NodeKind::If { condition, then_body, else_body, redirects } => self
                .compound(redirects, |walker| {
                    walker.choice(condition, Some(then_body), else_body.as_deref()).0
                }),
            NodeKind::While { condition, body, redirects } => {
                self.compound(redirects, |walker| walker.repeat(condition, Some(body), None))
            }
            NodeKind::Until { condition, body, redirects } => {
                self.compound(redirects, |walker| walker.repeat(condition, None, Some(body)))
            }
            NodeKind::For { var, words, body, redirects }
            | NodeKind::Select { var, words, body, redirects } => {
                self.compound(redirects, |walker| walker.for_each(var, words.as_deref(), body))
            }
            NodeKind::Case { word, patterns, redirects } => {
                self.compound(redirects, |walker| walker.case(word, patterns))
            }
            NodeKind::Function { name, body } => {
                let body = Rc::new(Function { body: Node::clone(body), lines: self.lines.clone() });
                self.spend(64 * self.scope.functions.len());
                Rc::make_mut(&mut self.scope.functions).insert(name.clone(), body);
                Word::default()
            }
            NodeKind::ConditionalExpr { body, redirects } => self.compound(redirects, |walker| {
                let mut words = Vec::new();
                let outcome = walker.test_terms(body, &mut words);
                let printed = walker.run(&[&[Word::new("test")], &words[..]].concat());
                walker.course.outcome = outcome;
                printed
            }),
            NodeKind::ArithmeticCommand { raw_content, redirects, .. } => {
                self.compound(redirects, |walker| {
                    let expression = walker.expand_text(raw_content);
                    walker.course.outcome =
                        walker.arithmetic(expression.as_str()).map(|value| value != 0).into();
                    Word::default()
                })
            }
            NodeKind::Negation { pipeline } => {
                let printed = self.node(pipeline);
                self.course.outcome = self.course.outcome.negated();
                printed
            }
            NodeKind::Time { pipeline: inner, .. } | NodeKind::Coproc { command: inner, .. } => {
                self.node(inner)
            }
            _ => Word::default(),
        }
    }

    fn pipeline(&mut self, stages: &[Node]) -> Word {
        let mut streams = self.streams.clone();
        let mut printed = Word::default();
        for (index, stage) in stages.iter().enumerate() {
            if index > 0 {
                streams.stdin = Some(Rc::new(printed));
            }
            let is_last = index + 1 == stages.len();
            streams.diverted = self.streams.diverted || !is_last;
            let position = if is_last {
                self.position
            } else {
                self.position.before_pipe(self.scope.handling)
            };
            // zsh runs the last stage in the shell itself.
            let run = |walker: &mut Self| match is_last && walker.scope.zsh.is_some() {
                true => walker.node(stage),
                false => walker.in_subshell(|walker| walker.node(stage)),
            };
            printed = self.at(position, |walker| walker.with_streams(streams.clone(), run));
        }
        printed
    }

    fn list(&mut self, items: &[ListItem]) -> Word {
        let outer = self.condition;
        let mut printed = Word::default();
        let mut previous: Option<&Node> = None;
        // After `a || b &&`, either of the two may be the one that succeeded.
        let mut is_outcome_known = true;
        let mut before = (self.last, self.scope.cwd.clone());
        for Link { operator, node, position } in links(items, self.position) {
            let tested = self.last.map(|test| (test, !previous.is_some_and(is_negated)));
            let (handling, left) = (self.scope.handling, self.course.outcome);
            if self.course.jump.is_some() {
                break;
            }
            if operator == Some(ListOperator::Or) {
                let after = (self.last, std::mem::replace(&mut self.scope.cwd, before.1.clone()));
                let unchecked = self.scope.cwd_before_cd.take();
                self.last = before.0;
                let failed = tested.map(|(test, outcome)| (test, !outcome));
                let run = |walker: &mut Self| {
                    walker.ignoring_status(|walker| walker.branch(failed, node))
                };
                printed.push(&self.if_succeeded(left.negated(), run));
                self.course.outcome = left.or(self.course.outcome);
                // `a || exit` leaves with the failure of `a`.
                if is_bare_exit(node) {
                    self.scope.handling = handling;
                }
                (self.last, self.scope.cwd) = after;
                self.scope.cwd_before_cd = unchecked.filter(|_| !self.has_just_left());
                is_outcome_known = self.has_just_left();
                continue;
            }
            if operator == Some(ListOperator::And) {
                self.condition = if is_outcome_known { tested } else { outer };
            } else if previous.is_some() {
                self.condition = outer;
                self.scope.go_on_regardless();
            }
            before = (self.last, self.scope.cwd.clone());
            let guard = if operator == Some(ListOperator::And) { left } else { Some(true).into() };
            let run = |walker: &mut Self| walker.at(position, |walker| walker.node(node));
            printed.push(&self.if_succeeded(guard, run));
            self.course.outcome = guard.and(self.course.outcome);
            // After `a && set -e;` the option may still be off.
            if operator == Some(ListOperator::And) && !position.decides(handling) {
                self.scope.handling = handling.or_maybe(self.scope.handling);
            }
            (previous, is_outcome_known) = (Some(node), true);
        }
        self.condition = outer;
        printed
    }

    fn has_just_left(&self) -> bool {
        let last = self.script.commands.last();
        last.is_some_and(|command| crate::listed("exit return continue break", &command.program))
    }

    /// Walks a node that may not run. Later commands keep its variables but cannot count on it.
    pub(crate) fn branch(&mut self, condition: Option<(usize, bool)>, body: &Node) -> Word {
        let outer = (self.last, self.condition);
        self.condition = condition;
        let printed = self.node(body);
        (self.last, self.condition) = outer;
        printed
    }
}

/// One command of a list.
struct Link<'a> {
    /// The operator before it.
    operator: Option<ListOperator>,
    node: &'a Node,
    position: Position,
}

/// The commands of a list that stands at `position`, from left to right.
fn links(mut items: &[ListItem], mut position: Position) -> impl Iterator<Item = Link<'_>> {
    // A chain nests to the left, one level per link, so it is taken apart from its end.
    let mut links = Vec::new();
    while let [first, ..] = items {
        for (index, item) in items.iter().enumerate().rev() {
            let (left, right) = match item.operator {
                None => (position, position),
                Some(ListOperator::Semi) => (position.before_another(), position),
                Some(ListOperator::And) => (position.before_and(), position.after_and()),
                Some(ListOperator::Or) => (position.ignored(), position.ignored()),
                Some(ListOperator::Background) => (position.ignored(), position),
            };
            if let Some(next) = items.get(index + 1) {
                links.push(Link { operator: item.operator, node: &next.command, position: right });
            }
            position = left;
        }
        let NodeKind::List { items: inner } = &first.command.kind else {
            links.push(Link { operator: None, node: &first.command, position });
            break;
        };
        items = inner;
    }
    links.into_iter().rev()
}

/// Whether the node can succeed although a command in it fails or does not run.
fn hides_status(node: &Node) -> bool {
    matches!(
        node.kind,
        NodeKind::If { .. }
            | NodeKind::Case { .. }
            | NodeKind::While { .. }
            | NodeKind::Until { .. }
            | NodeKind::For { .. }
            | NodeKind::ForArith { .. }
            | NodeKind::Select { .. }
            | NodeKind::Negation { .. }
            | NodeKind::Coproc { .. }
    )
}

fn is_bare_exit(node: &Node) -> bool {
    let NodeKind::Command { words, .. } = &node.kind else { return false };
    matches!(&words[..], [word] if matches!(raw(word), "exit" | "return"))
}

pub(crate) fn is_negated(node: &Node) -> bool {
    matches!(node.kind, NodeKind::Negation { .. })
}
