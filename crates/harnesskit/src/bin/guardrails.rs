fn main() -> std::process::ExitCode {
    harnesskit::guardrails()
}
