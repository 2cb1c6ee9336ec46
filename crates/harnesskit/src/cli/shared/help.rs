//! The page of `harnesskit --help`, with the commands in groups.

use clap::Command;
use clap::builder::StyledStr;

/// The everyday ones come first.
const GROUPS: &[(&str, &[&str])] = &[
    ("Every day", &["timeline", "diff", "undo", "redo", "bisect", "review", "status"]),
    ("Set-up", &["init", "doctor", "detect", "audit", "uninstall"]),
    ("Guard", &["check", "rules", "allow", "destinations", "log", "replay"]),
    ("Project", &["test", "lint", "typecheck", "dev", "feature"]),
    ("Insights", &["insights", "apply", "report", "export"]),
    ("Other", &["completions", "man"]),
];

/// Clap has no headings for subcommands, so their list goes into the page's template.
pub(crate) fn grouped(command: Command) -> Command {
    let heading = *command.get_styles().get_header();
    let name = *command.get_styles().get_literal();
    let mut page = "{about}\n\n{usage-heading} {usage}\n\n".to_owned();
    for (title, members) in GROUPS {
        page += &format!("{heading}{title}:{heading:#}\n");
        for member in members.iter().filter_map(|member| command.find_subcommand(member)) {
            let about = member.get_about().map(ToString::to_string).unwrap_or_default();
            page += &format!("  {name}{:12}{name:#} {about}\n", member.get_name());
        }
        page.push('\n');
    }
    page += &format!("{heading}Options:{heading:#}\n{{options}}{{after-help}}");
    command.help_template(StyledStr::from(page))
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn each_command_is_in_one_group() {
        let command = crate::cli::Command::command();
        let mut all: Vec<&str> =
            command.get_subcommands().map(|member| member.get_name()).collect();
        let mut grouped: Vec<&str> =
            super::GROUPS.iter().flat_map(|(_, members)| *members).copied().collect();
        all.sort();
        grouped.sort();
        assert_eq!(all, grouped);
    }
}
