pub(crate) mod receipt {
    pub(crate) fn covers(_: &harnesskit_project::Project, _: &std::path::Path) -> bool {
        false
    }
}
