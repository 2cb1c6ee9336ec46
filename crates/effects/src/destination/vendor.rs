//! Deploys, uploads and other changes by a vendor's own program.

use harnesskit_base::host;
use harnesskit_shell::{Args, LooseArgs, Word, listed};

use super::name::Destination;
use crate::line::Step;
use crate::paths::names;

/// With one of these, the program can be pointed at a stand-in on this machine.
const ENDPOINTS: &str =
    "--endpoint-url --endpoint --rpc-url --server --url --db-url --address -address";
const ENDPOINT_VARIABLES: &[&str] = &["AWS_ENDPOINT_URL", "VAULT_ADDR", "NOMAD_ADDR"];
const PRODUCTION: &str = "--prod --production --live --allow-live";
/// How the contexts of clusters on this machine begin.
const LOCAL_CLUSTERS: &[&str] = &[
    "kind-",
    "k3d-",
    "minikube",
    "docker-desktop",
    "rancher-desktop",
    "orbstack",
    "colima",
    "microk8s",
];

pub(super) fn of(step: Step) -> Option<Destination> {
    let row = step.program()?;
    if step.does(|row| row.copies) && !is_pointed_here(step) {
        return upload(step);
    }
    // With no subcommand, it deploys.
    let is_bare =
        step.is("vercel") && step.command.args.iter().all(|word| listed("-y --yes", word.as_str()));
    let writes = is_bare || row.writes_at_vendor(step.command);
    if !writes || is_pointed_here(step) {
        return None;
    }
    named(step)
}

/// The vendor's project that the step works on. `None` for a cluster on this machine.
pub(super) fn named(step: Step) -> Option<Destination> {
    let row = step.program()?;
    let args = step.command.options(row.at);
    let mut parts: Vec<String> =
        row.at.split_whitespace().filter_map(|selector| selected(step, &args, selector)).collect();
    if step.is("kubectl oc k helm helmfile") {
        let context = parts.pop().or_else(|| current_context(step))?;
        let is_local = LOCAL_CLUSTERS.iter().any(|start| context.starts_with(start));
        return (!is_local).then(|| Destination::new("change the cluster", &context));
    }
    if args.has(PRODUCTION)
        || args.operands.iter().any(|word| listed("production promote", word.as_str()))
    {
        parts.push("prod".into());
    }
    // Without an option, the project's own files say which app is meant.
    let folder = step.path(step.cwd()).filter(|folder| *folder != step.facts.project().root);
    parts.extend(folder.map(|folder| names::file_name(&folder)));
    let program = step.command.program.as_str();
    let vendor = match program {
        "flyctl" => "fly",
        "ntl" => "netlify",
        _ => program,
    };
    let name =
        if parts.is_empty() { vendor.to_owned() } else { format!("{vendor}:{}", parts.join("/")) };
    let in_rules = format!("{program} {}", args.operand(0)).trim_end().to_owned();
    Some(Destination {
        in_rules,
        ..Destination::new("deploy, send or change something through", &name)
    })
}

/// The value of an option or a variable that picks the vendor's project, if it is known.
fn selected(step: Step, args: &Args, selector: &str) -> Option<String> {
    let mut value = if selector.starts_with('-') {
        args.value(selector)?.as_str().to_owned()
    } else {
        variable(step, selector)?
    };
    // An address may have a key in its path.
    if value.contains("://") {
        value = host::split(&value).0.to_owned();
    }
    Word::new(&value).literal().is_some().then_some(value)
}

fn variable(step: Step, name: &str) -> Option<String> {
    let on_line = step.command.variable(name).map(str::to_owned);
    on_line.or_else(|| step.facts.project().environment().text(name))
}

fn is_pointed_here(step: Step) -> bool {
    let args = step.command.options(ENDPOINTS);
    let given = args.values(ENDPOINTS).map(|word| word.as_str().to_owned());
    let set = ENDPOINT_VARIABLES.iter().filter_map(|name| variable(step, name));
    args.has("--local")
        || given
            .chain(set)
            .any(|address| !address.is_empty() && host::is_local(host::split(&address).0))
}

fn current_context(step: Step) -> Option<String> {
    let named = step.command.options("--kubeconfig").value("--kubeconfig").cloned();
    let named = named.or_else(|| variable(step, "KUBECONFIG").map(Word::new));
    let file = match named {
        Some(file) => step.path(&file)?,
        None => step.facts.home()?.join(".kube/config"),
    };
    let text = step.facts.read(&file)?;
    let context = text.lines().find_map(|line| line.strip_prefix("current-context:"))?;
    let context = context.trim().trim_matches(['"', '\'']);
    let is_here = |line: &str| host::is_local(host::split(line.trim()).0);
    let mut servers = text.lines().filter_map(|line| line.trim().strip_prefix("server:"));
    (!context.is_empty() && servers.any(|server| !is_here(server))).then(|| context.to_owned())
}

/// The host or the bucket that a copy goes to.
fn upload(step: Step) -> Option<Destination> {
    let operands = LooseArgs::parse(&step.command.args).operands;

    let at = operands.iter().rposition(|operand| is_remote(operand.text)).filter(|at| *at > 0)?;
    let is_last = operands[at + 1..].iter().all(|operand| operand.may_be_value);
    let is_rehearsal = step.is("rsync") && step.command.options("-e").has("-n --list-only");
    let target = operands[at].text;
    let place = host::split(target).0;
    if !is_last || is_rehearsal || host::is_local(place) || Word::new(place).literal().is_none() {
        return None;
    }
    let name = match target.split_once("://") {
        Some((scheme @ ("s3" | "gs"), _)) => format!("{scheme}://{place}"),
        _ => place.to_lowercase(),
    };
    Some(Destination::new("upload files to", &name))
}

/// As `web1:/srv` and `s3://assets` are.
fn is_remote(operand: &str) -> bool {
    // One letter is a drive.
    operand
        .split_once(':')
        .is_some_and(|(start, _)| start.len() > 1 && !start.contains(['/', '=', ' ']))
}
