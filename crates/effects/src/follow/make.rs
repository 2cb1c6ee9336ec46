//! The recipes that `make` would run for its goals and their prerequisites.

use std::collections::BTreeSet;

use harnesskit_shell::{Caller, Word};

use super::files::Files;
use super::lines::{as_one_script, without_prefixes};
use super::makefile::{Makefile, Rule};
use super::piece::{self, Piece};
use crate::line::Step;

const VALUED: &str = "-C --directory -f --file --makefile -I -o -W -j? -l?";
/// A build has thousands of targets, and the ones that matter are near the goal.
const MAX_TARGETS: usize = 64;

pub(super) fn pieces(step: Step, files: &mut Files) -> Option<Vec<Piece>> {
    let args = step.is("make gmake").then(|| step.command.options(VALUED))?;
    if args.has("-n --just-print --dry-run --recon -q --question -t --touch -v --version -h --help")
    {
        return None;
    }
    let folder =
        args.values("-C --directory").fold(Word::new("."), |folder, next| folder.join(next));
    let mut makefile = Makefile::default();
    makefile.folder = step.path(&folder)?;
    let mut caller = Caller { cwd: piece::word(&makefile.folder), ..Caller::of(step.command) };
    let inherited =
        caller.env.iter().map(|(name, value)| (name.clone(), value.as_str().replace('$', "$$")));
    let built_in = [
        ("MAKE", "make"),
        ("RM", "rm -f"),
        ("HOME", "$$HOME"),
        ("CURDIR", caller.cwd.as_str()),
        ("PWD", caller.cwd.as_str()),
    ];
    makefile.variables.extend(
        built_in
            .map(|(name, value)| (name.to_owned(), value.to_owned()))
            .into_iter()
            .chain(inherited),
    );
    let mut goals = Vec::new();
    for operand in args.operands.iter().map(|word| word.as_str()) {
        match operand.split_once('=') {
            Some((name, value)) => {
                makefile.overrides.insert(name.into(), value.into());
                caller.env.push((name.into(), Word::new(value)));
            }
            // The count of `-j 4`.
            None if operand.parse::<u32>().is_ok() => {}
            None => goals.push(operand.to_owned()),
        }
    }
    let mut usual =
        ["GNUmakefile", "Makefile", "makefile"].iter().map(|name| makefile.folder.join(name));
    let path = match args.value("-f --file --makefile") {
        Some(file) => step.path(&folder.join(file))?,
        None => usual.find(|path| step.facts.kind(path).is_some())?,
    };
    makefile.read(step.facts, files, &path, 0);
    let exported =
        |name: &String| (name.clone(), Word::new(makefile.expand(&format!("$({name})"), &[])));
    caller.env.extend(makefile.exported.iter().map(exported));
    if goals.is_empty() {
        goals.extend(default_goal(&makefile));
    }
    let mut plan = Plan {
        step,
        makefile: &makefile,
        caller,
        seen: BTreeSet::new(),
        pieces: Vec::new(),
        has_failed: false,
    };
    goals.iter().for_each(|goal| plan.add(goal, &[]));
    Some(plan.pieces)
}

fn default_goal(makefile: &Makefile) -> Option<String> {
    let mut targets = makefile.rules.iter().flat_map(|rule| &rule.targets);
    match makefile.variables.get(".DEFAULT_GOAL") {
        Some(goal) => Some(makefile.expand(goal, &[])),
        None => targets.find(|target| !target.starts_with('.') && !target.contains('%')).cloned(),
    }
}

struct Plan<'a> {
    step: Step<'a>,
    makefile: &'a Makefile,
    caller: Caller,
    seen: BTreeSet<String>,
    pieces: Vec<Piece>,
    /// A recipe is sure to fail, as one that insists on `CONFIRM=yes` does, and make stops there.
    has_failed: bool,
}

impl Plan<'_> {
    /// `inherited` are the variables of the targets that need this one.
    fn add(&mut self, target: &str, inherited: &[(String, String)]) {
        if self.seen.len() >= MAX_TARGETS || !self.seen.insert(target.to_owned()) {
            return;
        }
        let makefile = self.makefile;
        let own = makefile.by_target.iter().filter(|(name, ..)| name == target);
        let variables: Vec<_> = inherited
            .iter()
            .cloned()
            .chain(own.map(|(_, name, value)| (name.clone(), value.clone())))
            .collect();
        let named =
            makefile.rules.iter().filter(|rule| rule.targets.iter().any(|name| name == target));
        let mut rules: Vec<(&Rule, &str)> = named.map(|rule| (rule, "")).collect();
        // A pattern rule for a file that exists is a build step.
        if rules.iter().all(|(rule, _)| rule.recipe.is_empty()) && !target.contains('.') {
            rules.extend(makefile.rules.iter().find_map(|rule| Some((rule, stem(rule, target)?))));
        }
        for (rule, stem) in &rules {
            rule.prerequisites
                .iter()
                .for_each(|name| self.add(&name.replace('%', stem), &variables));
        }
        // Without prerequisites, a target that exists as a file is up to date.
        let is_made = || {
            let is_phony = |rule: &Rule| {
                rule.targets == [".PHONY"] && rule.prerequisites.iter().any(|name| name == target)
            };
            rules.iter().all(|(rule, _)| rule.prerequisites.is_empty())
                && self.step.facts.kind(&makefile.folder.join(target)).is_some()
                && !makefile.rules.iter().any(is_phony)
        };
        if !rules.is_empty() && !is_made() {
            rules.iter().for_each(|(rule, stem)| self.add_recipe(rule, target, stem, &variables));
        }
    }

    fn add_recipe(
        &mut self,
        rule: &Rule,
        target: &str,
        stem: &str,
        variables: &[(String, String)],
    ) {
        let first = rule.prerequisites.first().map_or("", String::as_str);
        let automatic =
            [("@", target), ("*", stem), ("<", first), ("^", &rule.prerequisites.join(" "))];
        let locals =
            [variables, &automatic.map(|(name, value)| (name.to_owned(), value.to_owned()))]
                .concat();
        let mut caller = self.caller.clone();
        caller.env.extend(
            variables.iter().map(|(name, value)| {
                (name.clone(), Word::new(self.makefile.expand(value, &locals)))
            }),
        );
        let commands = rule.recipe.iter().map(|(line, command)| {
            (*line, without_prefixes(&self.makefile.expand(command, &locals)).to_owned())
        });
        let mut commands: Vec<(usize, String)> = commands.collect();
        if self.makefile.rules.iter().any(|rule| rule.targets == [".ONESHELL"]) {
            commands = as_one_script(commands).into_iter().collect();
        }
        for (line, command) in commands {
            self.has_failed |= command == "exit 1";
            if !self.has_failed {
                self.pieces.push(Piece::shell(&rule.file, line, command, caller.clone()));
            }
        }
    }
}

/// What `%` stands for, if one of the rule's targets is a pattern that fits.
fn stem<'t>(rule: &Rule, target: &'t str) -> Option<&'t str> {
    rule.targets.iter().find_map(|pattern| {
        let (start, end) = pattern.split_once('%')?;
        target.strip_prefix(start)?.strip_suffix(end)
    })
}
