//! Deleting at a service, on a device or in a keychain.

use harnesskit_base::host;
use harnesskit_effects::destination::http::Request;
use harnesskit_effects::line::Step;
use harnesskit_effects::mcp::Meaning;
use harnesskit_effects::resources;
use harnesskit_project::config::Action;
use harnesskit_shell::{Place, Word, listed};

use super::rule::{Basis, Hit, Rule, hit};

pub(super) const RULE: Rule = Rule {
    id: "remote_delete",
    actions: [Action::Block, Action::Ask, Action::Warn],
    basis: Basis::Call,
    is_beyond_undo: true,
    covers: "Deleting through an HTTP API, a GraphQL mutation or an MCP tool; wiping an app's data on a device, all simulators, or a keychain.",
    passes: "Servers on this machine, emulators, and small things such as a comment, a label or a cache.",
    instead: "Tell the user what would be deleted, and let them do it or agree to it.",
    catches: &[
        "curl -X DELETE https://api.example.com/v1/volumes/42",
        "http DELETE api.example.com/projects/shop",
        "gh api --method DELETE repos/acme/shop/releases/7",
        "curl https://api.example.com/graphql -d '{\"query\":\"mutation { volumeDelete(id: 1) }\"}'",
        "curl -X POST https://search.example.com/orders/_delete_by_query -d @all.json",
        "python3 -c 'import requests; requests.delete(f\"https://example.com/api/items/{n}\")'",
        "adb shell pm clear com.example.orders",
        "adb uninstall com.example.orders",
        "bash -e -c 'adb uninstall com.example.orders'",
        "xcrun simctl erase all",
        "security delete-keychain login.keychain-db",
        "PS> Invoke-RestMethod -Method Delete https://api.example.com/v1/volumes/42",
    ],
    ignores: &[
        "curl -X DELETE http://localhost:3000/api/items/1",
        "api=http://127.0.0.1:8080; curl -XDELETE $api/users/1",
        "gh api -X DELETE repos/{owner}/{repo}/issues/7/labels/bug",
        "gh api graphql -f query='mutation { deleteIssueComment(input: {id: 1}) { clientMutationId } }'",
        "curl https://example.com/docs/delete",
        "adb -s emulator-5554 shell pm clear com.example.orders",
        "adb uninstall -k com.example.orders",
    ],
    check,
};

fn check(step: Step) -> Option<Hit<'static>> {
    if let Some(Meaning::Deletes(what)) = step.line.meaning {
        return hit(format!("would delete {what} at a service, where no snapshot reaches"));
    }
    if step.does(|row| row.wipes) {
        if is_test_device_or_app(step) {
            return None;
        }
        let what = if step.is("security") { "the user's keychains" } else { "data on a device" };
        return hit(format!("would erase or replace {what}"));
    }
    let Request { method, url, bodies } = Request::of(step)?;
    let (host, path) = if step.is("gh glab") && !url.as_str().contains("://") {
        ("api", url.as_str().split('?').next()?)
    } else {
        host::split(url.as_str())
    };
    let deletes = if method == "DELETE" {
        !is_small(path)
    } else {
        bodies.iter().any(|body| has_deleting_mutation(body.as_str()))
            || (method == "POST" && names_deletion(path))
    };
    if deletes && !is_local(step, host) {
        return hit("would delete data at a service, where no snapshot reaches");
    }
    None
}

fn is_test_device_or_app(step: Step) -> bool {
    let adb = step.with_runners().filter(|step| step.is("adb"));
    let mut words = adb.flat_map(|step| &step.command.args);
    words.any(|word| word == "-e" || word.as_str().starts_with("emulator-"))
        || step.command.args.last().is_some_and(|package| package.as_str().ends_with(".test"))
}

fn is_local(step: Step, host: &str) -> bool {
    // A host that only a run could tell is most likely the one that the text names elsewhere.
    let is_likely_local = Word::new(host).literal().is_none() && host::is_named_in(step.line.text);
    // Behind `ssh`, localhost is the server.
    let is_on_server = step.command.place == Place::Remote
        && step.runners().any(|runner| runner.is("ssh kubectl"));
    is_likely_local || (host::is_local(host) && !is_on_server)
}

/// A path ends in the kind of thing, or in that and an id.
fn is_small(path: &str) -> bool {
    let path = path.trim_end_matches('/');
    if let Some((_, name)) = path.split_once("git/refs/") {
        return !listed("heads/main heads/master", name);
    }
    let is_small =
        |part: &str| resources::words(part).last().is_some_and(|word| resources::is_small(word));
    // A branch of a hosted database holds data.
    let is_database_branch =
        path.contains("projects/") && path.contains("/branches/") && !path.contains("repository/");
    path.rsplit('/').take(2).any(is_small) && !is_database_branch
}

/// As in `POST /orders/_delete_by_query`.
fn names_deletion(path: &str) -> bool {
    let mut parts = path.rsplit('/');
    let words = resources::words(parts.next().unwrap_or_default());
    let is_of_small =
        parts.take(2).flat_map(resources::words).any(|word| resources::is_small(&word));
    words.iter().any(|word| listed("delete destroy", word))
        && !is_of_small
        && resources::deleted_by(&words).is_some()
}

fn has_deleting_mutation(body: &str) -> bool {
    let Some((_, operation)) =
        body.split_once("mutation").and_then(|(_, rest)| rest.split_once('{'))
    else {
        return false;
    };
    // A field that changes something has arguments, and its name stands before their bracket.
    let mut fields = operation.split_inclusive('(').filter_map(|part| {
        part.strip_suffix('(')?.trim_end().rsplit(|c: char| !c.is_alphanumeric() && c != '_').next()
    });
    fields.any(|field| resources::deleted_by(&resources::words(field)).is_some())
}
