//! Publishing to a registry of packages or images.

use harnesskit_base::host;
use harnesskit_effects::line::Step;
use harnesskit_project::config::Action;
use harnesskit_shell::Word;

use super::rule::{Basis, Hit, Rule, hit};

pub(super) const RULE: Rule = Rule {
    id: "npm_publish",
    actions: [Action::Block, Action::Warn, Action::Pass],
    basis: Basis::Call,
    is_beyond_undo: true,
    covers: "Publishing to, or withdrawing from, any package or image registry.",
    passes: "Dry runs, packing, and publishing to a local folder or a registry on this machine.",
    instead: "Rehearse with `--dry-run`, and leave the release to the user or to CI.",
    catches: &[
        "pnpm --filter web publish",
        "npm unpublish app@1.0.0",
        "cargo +nightly publish",
        "uv run twine upload dist/app.whl",
        "./gradlew build :lib:publish",
        "mvn clean deploy",
        "docker buildx build --push -t example.com/app .",
        "docker buildx build --push --build-arg API=http://localhost:3000 -t example.com/app .",
        "npm publish --dry-run=false",
        "PS> npm.cmd publish",
    ],
    ignores: &[
        "cargo publish -n",
        "npm help publish",
        "./gradlew publishToMavenLocal",
        "docker push localhost:5000/app",
        "npx semantic-release --dry-run",
        "cargo release patch",
    ],
    check,
};

fn check(step: Step) -> Option<Hit<'static>> {
    if step.does(|row| row.publishes) && !goes_to_this_machine(step) {
        return hit(
            "would change a registry that others install from, and a release cannot be taken back",
        );
    }
    None
}

/// Whether each registry or image that the step names as its target is on this machine.
fn goes_to_this_machine(step: Step) -> bool {
    const REGISTRIES: &str =
        "--registry --repository-url --publish-url --index --index-url -s --source --host";
    let args = step.command.options(&format!("{REGISTRIES} -t --tag"));
    let builds = step.is("docker podman buildah nerdctl") && args.has("--push");
    let targets: Vec<&Word> = if builds {
        args.values("-t --tag").collect()
    } else if args.has(REGISTRIES) {
        args.values(REGISTRIES).collect()
    } else {
        Vec::from_iter(args.operands.last().copied())
    };
    !targets.is_empty() && targets.iter().all(|target| host::is_named_in(target.as_str()))
}
