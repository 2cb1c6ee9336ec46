//! Runs functions, script files, blocks and text that is given as code.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::binding::{Given, Signature};
use super::shell::{Shell, unset};
use super::syntax::{Block, Spelling};
use super::value::{Value, Values, one, unknown};
use crate::Word;
use crate::bash::walk::Streams;
use crate::windows::parent;

impl Shell<'_, '_> {
    /// Reads `code` in the current scope, as `Invoke-Expression` does.
    pub(super) fn evaluate(&mut self, code: &Word, arguments: &[Given]) -> Values {
        let index = self.walker.record("eval", std::slice::from_ref(code));
        self.walker.script.commands[index].code = Some(code.clone());
        let script = self.parse(code.as_str());
        self.run_block(&script, arguments, None, true)
    }

    /// Runs the text of the script file at `path`.
    pub(super) fn run_file(
        &mut self,
        code: &Word,
        path: &Word,
        arguments: &[Given],
        is_sourced: bool,
    ) -> Values {
        let path = self.absolute(path);
        let invocation = BTreeMap::from([
            ("path".to_owned(), one(path.clone())),
            ("definition".to_owned(), one(path.clone())),
        ]);
        let invocation =
            BTreeMap::from([("mycommand".to_owned(), vec![Value::Table(Rc::new(invocation))])]);
        let own = [
            ("psscriptroot", one(parent(&path))),
            ("pscommandpath", one(path)),
            ("myinvocation", vec![Value::Table(Rc::new(invocation))]),
        ];
        let outer = own.map(|(name, values)| {
            let before = self.variable(name);
            self.set(name, values);
            (name, before)
        });
        let script = self.parse(code.as_str());
        let output = self.run_block(&script, arguments, None, is_sourced);
        outer.into_iter().for_each(|(name, values)| self.set(name, values));
        output
    }

    pub(super) fn invoke_with_values(&mut self, code: &Value, values: Values) -> Values {
        let arguments: Vec<Given> =
            values.into_iter().map(|it| Given::Value(vec![it], Spelling::Other)).collect();
        self.invoke_code(code, &arguments, None, false)
    }

    pub(super) fn invoke_code(
        &mut self,
        code: &Value,
        arguments: &[Given],
        input: Option<Values>,
        is_sourced: bool,
    ) -> Values {
        match code {
            Value::Block(block) => self.run_block(block, arguments, input, is_sourced),
            _ => self.evaluate(&code.word(), arguments),
        }
    }

    /// Runs each block among `values` with `item` as `$_`, as a cmdlet may do any number of times.
    pub(super) fn run_blocks(&mut self, values: &[Value], item: Values) -> Values {
        let mut output = Vec::new();
        let streams = Streams { stdin: None, ..self.walker.streams.clone() };
        for value in values {
            match value {
                Value::Block(block) => output.extend(self.with_item(item.clone(), |shell| {
                    let run =
                        |shell: &mut Shell| shell.indirectly(|shell| shell.statements(&block.body));
                    shell.ignoring_status(|shell| shell.with_streams(streams.clone(), run))
                })),
                // A calculated property, as in `@{ Name = 'KB'; Expression = { … } }`.
                Value::Table(entries) => {
                    for inner in entries.values() {
                        self.captured(|shell| shell.run_blocks(inner, item.clone()));
                    }
                }
                _ => {}
            }
        }
        output
    }

    /// Runs a function or a script. Unless it `is_sourced`, its variables are its own.
    pub(super) fn run_block(
        &mut self,
        block: &Block,
        arguments: &[Given],
        input: Option<Values>,
        is_sourced: bool,
    ) -> Values {
        self.indirectly(|shell| {
            if !is_sourced {
                shell.memory.scopes.push(BTreeMap::new());
            }
            shell.set_parameters(block, arguments, input);
            let output = shell.statements(&block.body);
            if !is_sourced {
                shell.memory.scopes.pop();
            }
            output
        })
    }

    fn set_parameters(&mut self, block: &Block, arguments: &[Given], input: Option<Values>) {
        if let Some(input) = &input {
            self.set("_", input.clone());
            self.set("input", input.clone());
        }
        if block.parameters.is_empty() {
            let args = arguments.iter().flat_map(Given::spelt).map(Value::Text).collect();
            return self.set("args", args);
        }
        if !self.walker.spend(block.parameters.len() * (block.parameters.len() + arguments.len())) {
            return;
        }
        let names = |is_switch: bool| {
            let chosen = block.parameters.iter().filter(|it| it.is_switch == is_switch);
            chosen.map(|it| it.name.as_str()).collect::<Vec<_>>().join(" ")
        };
        let signature = Signature { positional: &names(false), valued: "", switches: &names(true) };
        let bound = signature.bind(arguments, input);
        for parameter in &block.parameters {
            let values = match (bound.get(&parameter.name), &parameter.default) {
                (Some(values), _) => values.to_vec(),
                (None, Some(default)) => self.value(default),
                (None, None) if parameter.is_switch => one(Word::new("False")),
                // Its attributes may let it take what is piped in.
                (None, None) => match &bound.input {
                    Some(input) => input.clone(),
                    None if parameter.is_mandatory => unknown(),
                    None => one(unset(&parameter.name)),
                },
            };
            let values = self.counted(values);
            self.set(&parameter.name, values);
        }
        self.set("args", bound.rest);
    }
}
