use harnesskit_effects::line::Step;
use harnesskit_effects::{self as effects, database};
use harnesskit_project::config::Action;
use harnesskit_shell::{Place, Script};

use super::rule::{Basis, Hit, Rule, hit};

pub(super) const RULE: Rule = Rule {
    id: "sudo",
    actions: [Action::Block, Action::Block, Action::Block],
    basis: Basis::Call,
    is_beyond_undo: false,
    covers: "Running a command as another user: sudo, doas, su, pkexec and their kin.",
    passes: "Mentions of them, their use in a throw-away container, and a command that only reads \
        on another machine.",
    instead: "Do it without root, such as by installing into the project, or ask the user to run it.",
    catches: &[
        "sudo make install",
        "echo 1 | sudo tee /proc/sys/vm/drop_caches",
        "env A=1 timeout 5 doas reboot",
        "su -c 'createdb app' postgres",
        "ssh web1 sudo reboot",
        "ssh db 'sudo -u postgres psql -c \"UPDATE users SET admin = true\"'",
        "ssh web1 'sudo sh -c \"echo 1 > /etc/motd\"'",
        "PS> Start-Process cmd -Verb RunAs",
    ],
    ignores: &[
        "command -v sudo",
        "echo 'run sudo make install'",
        "man sudo",
        "ssh db 'sudo -u postgres psql -c \"SELECT 1\"'",
        "ssh web1 'sudo docker logs web | tail; sudo systemctl status nginx'",
        "sudo --version",
        "docker run --rm debian su -c id",
    ],
    check,
};

fn check(step: Step) -> Option<Hit<'static>> {
    let elevates = step.is("sudo sudoedit sudo-rs doas su pkexec run0 runuser gsudo");
    let only_asks = matches!(&step.command.args[..], [it] if harnesskit_shell::listed("--version -V --help", it.as_str()));
    (elevates && !only_asks && step.command.place != Place::Throwaway).then_some(())?;
    (step.is_local() || !only_reads(step)).then_some(())?;
    hit("would run with another user's rights, where a slip can damage the whole machine")
}

/// Whether all that the step runs is known to change nothing.
fn only_reads(step: Step) -> bool {
    let is_inside = |inner: &Step| inner.runners().any(|runner| runner.index == step.index);
    let inner: Vec<Step> = step.later().take_while(is_inside).collect();
    let reads = |inner: &Step| {
        let next = step.line.commands.get(inner.index + 1);
        let only_wraps = inner.is("sh bash docker kubectl")
            && next.is_some_and(|next| next.run_by == Some(inner.index));
        let mut script = Script::default();
        script.commands.push(inner.command.clone());
        script.commands[0].place = Place::Local;
        inner.command.redirects.is_empty()
            && (only_wraps
                || effects::only_reads(&script)
                || inner.does(|it| it.inspects)
                || database::only_queries(inner.command))
    };
    !inner.is_empty() && inner.iter().all(reads)
}
