//! Running a command as another user.

use harnesskit_effects::line::Step;
use harnesskit_effects::{self as effects, database};
use harnesskit_project::config::Action;
use harnesskit_shell::{Place, Script, listed};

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
    if !step.is("sudo sudoedit sudo-rs doas su pkexec run0 runuser gsudo") {
        return None;
    }
    let only_asks = matches!(&step.command.args[..], [option] if listed("--version -V --help", option.as_str()));
    if only_asks || step.command.place == Place::Throwaway {
        return None;
    }
    if step.is_local() || !runs_only_readers(step) {
        return hit(
            "would run with another user's rights, where a slip can damage the whole machine",
        );
    }
    None
}

/// Whether all that the step runs is known to change nothing.
fn runs_only_readers(step: Step) -> bool {
    let is_inside = |inner: &Step| inner.runners().any(|runner| runner.index == step.index);
    let mut inner = step.later().take_while(is_inside).peekable();
    inner.peek().is_some() && inner.all(only_reads)
}

fn only_reads(step: Step) -> bool {
    let next = step.line.commands.get(step.index + 1);
    let only_wraps = step.is("sh bash docker kubectl")
        && next.is_some_and(|next| next.run_by == Some(step.index));
    // The list of readers is only applied to commands on this machine.
    let mut as_local = Script::from(step.command.clone());
    as_local.commands[0].place = Place::Local;
    step.command.redirects.is_empty()
        && (only_wraps
            || effects::only_reads(&as_local)
            || step.does(|row| row.inspects)
            || database::only_queries(step.command))
}
