//! Commands that destroy infrastructure, or someone else's container.

use harnesskit_effects::follow::is_named_throwaway;
use harnesskit_effects::line::Step;
use harnesskit_project::config::Action;
use harnesskit_shell::Word;

use super::rule::{Basis, Hit, Rule, hit};

pub(super) const RULE: Rule = Rule {
    id: "infra_destroy",
    actions: [Action::Block, Action::Ask, Action::Ask],
    basis: Basis::Call,
    is_beyond_undo: true,
    covers: "Destroying stacks, clusters, namespaces, volumes, buckets, managed databases, \
        resource groups, apps or repositories, with the tools of the major clouds and platforms. \
        Removing a container that the session has not made is asked about.",
    passes: "Pods, the session's own containers, images, single objects, plans and dry runs.",
    instead: "Show the user a plan or a dry run, and let them run it.",
    catches: &[
        "tofu apply -destroy",
        "npx cdk destroy --all",
        "kubectl -n web delete pvc/data",
        "kubectl delete namespace help",
        "docker rm workbench",
        "docker rm -f $(docker ps -aq)",
        "helm uninstall shop",
        "podman volume rm data",
        "aws rds delete-db-instance --db-instance-identifier shop",
        "gcloud beta sql instances delete shop",
        "az group delete -n shop --yes",
        "fly apps destroy shop",
        "gh api -X DELETE repos/acme/shop",
        "PS> terraform destroy -auto-approve",
    ],
    ignores: &[
        "kubectl auth can-i delete namespaces",
        "terraform plan -destroy -out plan",
        "kubectl delete pods --all",
        "docker system prune -af",
        "docker rmi app",
        "docker run -d --name web nginx && docker rm -f web",
        "aws rds describe-db-instances",
        "aws s3 rb help",
        "gh api -X DELETE repos/{owner}/{repo}/issues/comments/1",
        "pulumi destroy --preview-only",
    ],
    check,
};

fn check(step: Step) -> Option<Hit<'static>> {
    if step.does(|row| row.destroys) || deletes_repository(step) {
        return hit("would destroy infrastructure and the data in it");
    }
    let container = foreign_container(step)?;
    let loss =
        format!("would remove {container}, which this session has not made, with the files in it");
    let instead = "Stop it instead, or ask the user whether it holds anything.";
    Some(Hit::new(loss, instead).at_most_ask())
}

/// A container that the step removes, and that is not known to be the session's own.
fn foreign_container(step: Step) -> Option<String> {
    // A project's scripts know which containers are the project's.
    if !step.is("docker podman nerdctl") || step.line.is_followed {
        return None;
    }
    let args = step.command.options("-H --host -c --context --filter");
    let named = match &args.operands[..] {
        [verb, named @ ..] if *verb == "rm" => named,
        [noun, verb, named @ ..] if *noun == "container" && *verb == "rm" => named,
        _ => return None,
    };
    let mut creations = step.facts.own_commands();
    creations.extend(step.earlier().map(|earlier| earlier.command.to_string()));
    creations.retain(|line| [" run ", " create ", " up"].iter().any(|verb| line.contains(verb)));
    named.iter().find_map(|word| match word.literal() {
        Some(name) if is_made_by(&creations, name) || is_named_throwaway(step, name) => None,
        Some(_) if clears_the_way(step, word) => None,
        Some(name) => Some(format!("the container {name}")),
        None if step.sources(word).any(lists_all) => Some("every container".to_owned()),
        None => None,
    })
}

/// Whether one of these lines may have made the container with this name or id.
fn is_made_by(lines: &[String], container: &str) -> bool {
    /// Docker prints this many digits of an id.
    const SHORT_ID: usize = 12;
    let is_id =
        container.len() >= SHORT_ID && container.bytes().all(|byte| byte.is_ascii_hexdigit());
    lines.iter().any(|line| {
        line.split([' ', '=', '"', '\'']).any(|word| word == container)
            || (is_id && !line.contains("--name"))
    })
}

/// `docker rm app 2>/dev/null; docker run --name app …` expects to find nothing.
fn clears_the_way(step: Step, name: &Word) -> bool {
    ["|| true", "2>/dev/null"].iter().any(|sign| step.line.text.contains(sign))
        && step.later().any(|later| later.command.options("--name").value("--name") == Some(name))
}

fn lists_all(step: Step) -> bool {
    let args = step.command.options("");
    args.operand(0) == "ps" && !args.has("--filter")
}

fn deletes_repository(step: Step) -> bool {
    if !step.is("gh") {
        return false;
    }
    let args = step.command.options("-X --method -H -f -F");
    let path: Vec<&str> = args.operand(1).trim_matches('/').split('/').collect();
    let deletes = args
        .value("-X --method")
        .is_some_and(|method| method.as_str().eq_ignore_ascii_case("delete"));
    args.operand(0) == "api" && deletes && matches!(path[..], ["repos", _, _])
}
