fn main() -> std::process::ExitCode {
    harnesskit::pre_commit_test()
}
