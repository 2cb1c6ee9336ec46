fn main() -> std::process::ExitCode {
    harnesskit::session_end()
}
