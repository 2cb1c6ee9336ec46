//! Runs functions, script files, blocks and text that is given as code.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::binding::{ArgValue, Signature};
use super::shell::{Shell, unset};
use super::syntax::{ArgumentStyle, Block, Parameter};
use super::value::{Value, Values, one, unknown};
use crate::Word;
use crate::windows::parent;

/// Where a block or a script keeps the variables that it sets.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum RunIn {
    /// In the caller's scope, as with `. script.ps1`.
    CurrentScope,
    /// In one that ends with it.
    NewScope,
}

impl Shell<'_, '_> {
    /// Reads `code` in the current scope, as `Invoke-Expression` does.
    pub(super) fn evaluate(&mut self, code: &Word, arguments: &[ArgValue]) -> Values {
        let index = self.walker.record("eval", std::slice::from_ref(code));
        self.walker.script.commands[index].code = Some(code.clone());
        let script = self.parse(code.as_str());
        self.run_block(&script, arguments, None, RunIn::CurrentScope)
    }

    /// Runs the text of the script file at `path`.
    pub(super) fn run_file(
        &mut self,
        code: &Word,
        path: &Word,
        arguments: &[ArgValue],
        run_in: RunIn,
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
        let output = self.run_block(&script, arguments, None, run_in);
        for (name, values) in outer {
            self.set(name, values);
        }
        output
    }

    pub(super) fn invoke_with_values(&mut self, code: &Value, values: Values) -> Values {
        let arguments: Vec<ArgValue> = values
            .into_iter()
            .map(|value| ArgValue::Value(vec![value], ArgumentStyle::Other))
            .collect();
        self.invoke_code(code, &arguments, None, RunIn::NewScope)
    }

    pub(super) fn invoke_code(
        &mut self,
        code: &Value,
        arguments: &[ArgValue],
        input: Option<Values>,
        run_in: RunIn,
    ) -> Values {
        match code {
            Value::Block(block) => self.run_block(block, arguments, input, run_in),
            _ => self.evaluate(&code.word(), arguments),
        }
    }

    /// Runs each block among `values` with `item` as `$_`, as a cmdlet may do any number of times.
    pub(super) fn run_blocks(&mut self, values: &[Value], item: Values) -> Values {
        let mut output = Vec::new();

        for value in values {
            match value {
                Value::Block(block) => {
                    output.extend(self.with_item(item.clone(), |shell| shell.run_body(block)))
                }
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

    /// Runs a block's statements with no input, as code that may not run.
    fn run_body(&mut self, block: &Block) -> Values {
        self.ignoring_status(|shell| {
            shell.without_stdin(|shell| shell.indirectly(|shell| shell.statements(&block.body)))
        })
    }

    /// Runs a function or a script.
    pub(super) fn run_block(
        &mut self,
        block: &Block,
        arguments: &[ArgValue],
        input: Option<Values>,
        run_in: RunIn,
    ) -> Values {
        self.indirectly(|shell| {
            if run_in == RunIn::NewScope {
                shell.state.scopes.push(BTreeMap::new());
            }
            shell.set_parameters(block, arguments, input);
            let output = shell.statements(&block.body);
            if run_in == RunIn::NewScope {
                shell.state.scopes.pop();
            }
            output
        })
    }

    fn set_parameters(&mut self, block: &Block, arguments: &[ArgValue], input: Option<Values>) {
        if let Some(input) = &input {
            self.set("_", input.clone());
            self.set("input", input.clone());
        }
        if block.parameters.is_empty() {
            let args = arguments.iter().flat_map(ArgValue::to_words).map(Value::Text).collect();
            self.set("args", args);
            return;
        }
        if !self.walker.spend(block.parameters.len() * (block.parameters.len() + arguments.len())) {
            return;
        }
        let (switches, positional): (Vec<_>, Vec<_>) =
            block.parameters.iter().partition(|parameter| parameter.is_switch);
        let signature =
            Signature { positional: &names(&positional), valued: "", switches: &names(&switches) };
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

/// The parameters' names, with spaces between them.
fn names(parameters: &[&Parameter]) -> String {
    parameters.iter().map(|parameter| parameter.name.as_str()).collect::<Vec<_>>().join(" ")
}
