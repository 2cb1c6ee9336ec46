//! Cmdlets that filter, order or format what is piped into them.

use std::rc::Rc;

use super::cmdlet::Cmdlet;
use super::filter;
use crate::powershell::binding::Bound;
use crate::powershell::shell::Shell;
use crate::powershell::value::{Value, Values, derived, one, to_lines};
use crate::walker::Streams;

pub(super) const CMDLETS: &[Cmdlet] = &[
    Cmdlet::new("foreach-object foreach %", for_each_object)
        .positional("process")
        .valued("begin end parallel membername inputobject argumentlist throttlelimit"),
    Cmdlet::new("where-object where ?", where_object).positional("filterscript").valued(filter::OPERATORS),
    Cmdlet::new("sort-object sort", |shell, bound| Some(pass_on(shell, bound, "sort")))
        .positional("property")
        .valued("inputobject top bottom culture")
        .switches("descending unique casesensitive stable"),
    Cmdlet::new("get-unique gu", |shell, bound| Some(pass_on(shell, bound, "uniq"))),
    Cmdlet::new("select-object select", select_object)
        .positional("property")
        .valued("expandproperty excludeproperty first last skip skiplast index inputobject")
        .switches("unique wait"),
    Cmdlet::new(
        "format-table ft format-list fl format-wide fw format-custom out-string out-host oh out-default more",
        |shell, bound| Some(pass_on(shell, bound, "cat")),
    )
    .valued("inputobject"),
    Cmdlet::new(
        "convertto-json convertfrom-json convertto-csv convertfrom-csv convertfrom-stringdata convertto-html \
         group-object group join-string",
        |shell, bound| Some(one(derived(&pass_on(shell, bound, "cat")))),
    )
    .positional("inputobject")
    .valued("depth delimiter property separator"),
    Cmdlet::new("measure-object measure get-member gm", |shell, bound| {
        shell.captured(|shell| shell.run_blocks(&bound.all(), bound.or_input("inputobject").to_vec()));
        Some(shell.lower("wc", &[]))
    }),
    Cmdlet::new("compare-object compare diff", |shell, bound| {
        let sides = [bound.get("referenceobject")?, bound.or_input("differenceobject")].concat();
        let streams = Streams { stdin: Some(Rc::new(to_lines(&sides))), ..shell.walker.streams.clone() };
        Some(shell.with_streams(streams, |shell| shell.lower("cat", &[])))
    })
    .positional("referenceobject differenceobject")
    .valued("property syncwindow")
    .switches("includeequal excludedifferent passthru casesensitive"),
    Cmdlet::new("out-null", |shell, bound| Some(shell.lower_quietly("cat", &[], bound.input.as_deref().map(to_lines)))),
];

/// Records `reader`, and passes on the same objects.
fn pass_on(shell: &mut Shell, bound: &Bound, reader: &str) -> Values {
    let values = bound.input.as_deref().or(bound.get("inputobject")).unwrap_or_default().to_vec();
    let streams =
        Streams { stdin: Some(Rc::new(to_lines(&values))), ..shell.walker.streams.clone() };
    shell.with_streams(streams, |shell| shell.lower(reader, &[]));
    shell.captured(|shell| shell.run_blocks(&bound.all(), values.clone()));
    values
}

fn where_object(shell: &mut Shell, bound: &Bound) -> Option<Values> {
    let values = pass_on(shell, bound, "cat");
    Some(filter::narrowed(shell, bound, values))
}

fn select_object(shell: &mut Shell, bound: &Bound) -> Option<Values> {
    let reader = match (bound.get("first"), bound.get("last")) {
        (Some(_), _) => "head",
        (_, Some(_)) => "tail",
        _ => "cat",
    };
    let values = pass_on(shell, bound, reader);
    Some(match bound.word("expandproperty") {
        Some(name) => shell.property(&values, &name.text.to_lowercase()),
        None => values,
    })
}

fn for_each_object(shell: &mut Shell, bound: &Bound) -> Option<Values> {
    let items = bound.or_input("inputobject");
    // `ForEach-Object FullName` and `ForEach-Object Delete` name a member.
    if let Some([Value::Text(name)]) = bound.get("membername").or(bound.get("process")) {
        let name = name.text.to_lowercase();
        let args: Vec<Values> = bound.rest.iter().map(|arg| vec![arg.clone()]).collect();
        let is_method = crate::listed("delete kill trim tostring", &name) || !args.is_empty();
        let values = if is_method {
            shell.method(items, &name, &args)
        } else {
            shell.property(items, &name)
        };
        shell.show(&values);
        return Some(values);
    }
    let each = [bound.values("process"), bound.values("parallel"), &bound.rest].concat();
    let mut output = shell.run_blocks(bound.values("begin"), Vec::new());
    output.extend(shell.loop_over(items, |shell, item| shell.run_blocks(&each, item)));
    output.extend(shell.run_blocks(bound.values("end"), Vec::new()));
    Some(output)
}
