//! The recipes that `make` would run for its goals and their prerequisites.

use std::collections::{BTreeMap, BTreeSet};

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
    if !step.is("make gmake") {
        return None;
    }
    let args = step.command.options(VALUED);
    if args.has("-n --just-print --dry-run --recon -q --question -t --touch -v --version -h --help")
    {
        return None;
    }
    let folder =
        args.values("-C --directory").fold(Word::new("."), |folder, next| folder.join(next));
    let mut makefile = Makefile::default();
    makefile.folder = step.path(&folder)?;
    let mut caller = Caller { cwd: piece::word(&makefile.folder), ..Caller::of(step.command) };
    makefile.variables = starting_variables(&caller);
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
    for name in &makefile.exported {
        let value = makefile.expand(&format!("$({name})"), &[]);
        caller.env.push((name.clone(), Word::new(value)));
    }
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
    for goal in &goals {
        plan.add(goal, &[]);
    }
    Some(plan.pieces)
}

/// Make's built-in variables, and those that it inherits.
fn starting_variables(caller: &Caller) -> BTreeMap<String, String> {
    let cwd = caller.cwd.as_str();
    let built_in =
        [("MAKE", "make"), ("RM", "rm -f"), ("HOME", "$$HOME"), ("CURDIR", cwd), ("PWD", cwd)];
    let mut variables = BTreeMap::new();
    for (name, value) in built_in {
        variables.insert(name.to_owned(), value.to_owned());
    }
    for (name, value) in &caller.env {
        variables.insert(name.clone(), value.as_str().replace('$', "$$"));
    }
    variables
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
        let mut variables = inherited.to_vec();
        if let Some(own) = makefile.by_target.get(target) {
            variables.extend_from_slice(own);
        }
        let named =
            makefile.rules.iter().filter(|rule| rule.targets.iter().any(|name| name == target));
        let mut rules: Vec<(&Rule, &str)> = named.map(|rule| (rule, "")).collect();
        // A pattern rule for a file that exists is a build step.
        if rules.iter().all(|(rule, _)| rule.recipe.is_empty()) && !target.contains('.') {
            rules.extend(makefile.rules.iter().find_map(|rule| Some((rule, stem(rule, target)?))));
        }
        for (rule, stem) in &rules {
            for name in &rule.prerequisites {
                self.add(&name.replace('%', stem), &variables);
            }
        }
        // Without prerequisites, a target that exists as a file is up to date.
        let has_prerequisites = rules.iter().any(|(rule, _)| !rule.prerequisites.is_empty());
        if rules.is_empty() || (!has_prerequisites && self.is_existing_file(target)) {
            return;
        }
        for (rule, stem) in &rules {
            self.add_recipe(rule, target, stem, &variables);
        }
    }

    fn is_existing_file(&self, target: &str) -> bool {
        let phony_rules = self.makefile.rules.iter().filter(|rule| rule.targets == [".PHONY"]);
        self.step.facts.kind(&self.makefile.folder.join(target)).is_some()
            && !phony_rules.flat_map(|rule| &rule.prerequisites).any(|name| name == target)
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
