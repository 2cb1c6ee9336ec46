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
    if step.does(|it| it.destroys) || deletes_repository(step) {
        return hit("would destroy infrastructure and the data in it");
    }
    let container = foreign_container(step)?;
    let loss =
        format!("would remove {container}, which this session has not made, with the files in it");
    let instead = "Stop it instead, or ask the user whether it holds anything.";
    Some(Hit { ceiling: Action::Ask, ..Hit::new(loss, instead) })
}

/// A container that the step removes, and that is not known to be the session's own.
fn foreign_container(step: Step) -> Option<String> {
    // A project's scripts know which containers are the project's.
    (step.is("docker podman nerdctl") && !step.line.is_followed).then_some(())?;
    let args = step.command.options("-H --host -c --context --filter");
    let named = match &args.operands[..] {
        [verb, named @ ..] if *verb == "rm" => named,
        [noun, verb, named @ ..] if *noun == "container" && *verb == "rm" => named,
        _ => return None,
    };
    let mut earlier = step.facts.own_commands();
    earlier.extend(step.earlier().map(|it| it.command.to_string()));
    earlier.retain(|line| [" run ", " create ", " up"].iter().any(|verb| line.contains(verb)));
    let is_made = |name: &str| {
        let is_id = name.len() >= 12 && name.bytes().all(|byte| byte.is_ascii_hexdigit());
        let names_it = |line: &String| line.split([' ', '=', '"', '\'']).any(|word| word == name);
        earlier.iter().any(|line| names_it(line) || (is_id && !line.contains("--name")))
    };
    // `docker rm app 2>/dev/null` clears the way, and expects to find nothing.
    let is_in_case = ["|| true", "2>/dev/null"].iter().any(|sign| step.line.text.contains(sign));
    let is_made_next = |word: &Word| {
        step.later().any(|it| it.command.options("--name").value("--name") == Some(word))
    };
    named.iter().find_map(|word| match word.literal() {
        Some(name) if is_made(name) || is_named_throwaway(step, name) => None,
        Some(_) if is_in_case && is_made_next(word) => None,
        Some(name) => Some(format!("the container {name}")),
        None => {
            let lists_all = |it: Step| {
                it.command.options("").operand(0) == "ps" && !it.command.options("").has("--filter")
            };
            step.sources(word).any(lists_all).then(|| "every container".to_owned())
        }
    })
}

fn deletes_repository(step: Step) -> bool {
    step.is("gh") && {
        let args = step.command.options("-X --method -H -f -F");
        let path: Vec<&str> = args.operand(1).trim_matches('/').split('/').collect();
        let deletes =
            args.value("-X --method").is_some_and(|it| it.as_str().eq_ignore_ascii_case("delete"));
        args.operand(0) == "api" && deletes && matches!(path[..], ["repos", _, _])
    }
}
