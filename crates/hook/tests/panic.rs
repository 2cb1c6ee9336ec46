//! A hook that crashes still answers. The program starts itself again to be that hook.

use std::io::Write;
use std::process::{Command, ExitCode, Stdio};

use harnesskit_hook::{Hook, Trigger};

fn main() -> ExitCode {
    let hook = Hook::on(Trigger::BeforeCall, "sample", "");
    match std::env::var("CRASHING_HOOK").as_deref() {
        Ok("closed") => return hook.failing_closed().serve(|_| panic!("PRIVATE")),
        Ok(_) => return hook.serve(|_| panic!("PRIVATE")),
        // cargo-nextest asks for the tests' names first.
        Err(_) if std::env::args().any(|it| it == "--list") => return ExitCode::SUCCESS,
        Err(_) => {}
    }
    for (kind, code, answer) in [("closed", 2, "\"deny\""), ("open", 0, "did not finish")] {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command
            .env("CRASHING_HOOK", kind)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut child = command.spawn().unwrap();
        child.stdin.take().unwrap().write_all(b"{}").unwrap();
        let done = child.wait_with_output().unwrap();
        let said = String::from_utf8(done.stdout).unwrap();
        assert!(
            done.status.code() == Some(code) && said.contains(answer) && !said.contains("PRIVATE"),
            "{said}"
        );
    }
    ExitCode::SUCCESS
}
