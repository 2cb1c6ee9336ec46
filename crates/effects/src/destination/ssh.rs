//! The machine behind `ssh`.

use harnesskit_base::host;

use crate::line::Step;

/// The machine that `ssh` runs the step on.
pub(super) fn server(step: Step<'_>) -> Option<&str> {
    let ssh = step.runners().find(|runner| runner.is("ssh autossh"))?;
    let args = ssh.command.options("-b -c -D -E -e -F -i -J -L -l -m -O -o -p -R -S -W");
    Some(host::split(args.operands.first()?.literal()?).0).filter(|name| !host::is_local(name))
}
