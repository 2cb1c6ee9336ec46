//! Which files `init` writes, and what goes into each.

use std::path::{Path, PathBuf};

use harnesskit_base::files::FileError;
use harnesskit_hook::clients::claude::settings;
use harnesskit_hook::clients::handler::Choices;
use harnesskit_project::config::SCHEMA_VERSION;
use harnesskit_project::detect::Package;
use harnesskit_project::instructions::{AGENTS, LOCAL, SHARED};
use harnesskit_project::{Project, progress};
use jsonc_parser::cst::CstObject;
use serde_json::{Value, json};

use super::claude_md::{self, FOR_USER, IMPORT};
use super::decisions::{Decisions, Profile};
use super::git_files::{self, Excludes};
use super::hook_file::{Agent, HookFile};
use super::marks::MARKDOWN;
use super::plan::Plan;
use super::registration::Rules;
use super::scope::Scope;
use super::{agents_md, generated, json, minimal};

pub(crate) struct Layout<'a> {
    project: &'a Project,
    scope: Scope,
    pub(crate) plan: Plan,
    /// The files that are meant to be committed.
    pub(crate) for_team: Vec<PathBuf>,
    /// The files that a local set-up has to keep out of git.
    for_user: Vec<PathBuf>,
    /// What the user has to know about files that are left as they are.
    pub(crate) remarks: Vec<String>,
}

impl<'a> Layout<'a> {
    pub(crate) fn of(decisions: &Decisions<'a>) -> Self {
        let mut layout = Self {
            project: decisions.project,
            scope: decisions.scope,
            plan: Plan::default(),
            for_team: Vec::new(),
            for_user: Vec::new(),
            remarks: Vec::new(),
        };
        layout.config(decisions);
        for file in &decisions.hook_files {
            layout.hooks(file, decisions.choices, decisions.rules_for(file));
        }
        if decisions.scope != Scope::User {
            layout.project_files(decisions);
        }
        layout
    }

    /// Notes whose file this is. One that the user has made stays as git sees it.
    fn claim(&mut self, path: &Path) {
        match self.scope {
            Scope::Project => self.for_team.push(path.to_owned()),
            Scope::Local if path.symlink_metadata().is_err() => self.for_user.push(path.to_owned()),
            _ => {}
        }
    }

    fn config(&mut self, decisions: &Decisions) {
        let path = &decisions.config_file;
        if self.scope == Scope::Project {
            self.for_team.push(path.clone());
        }
        self.plan.edit(path, |text| {
            json::edit_with_comments(path, text, |root, present| {
                update_config(root, present, decisions)
            })
            .map(Some)
        });
    }

    fn hooks(&mut self, file: &HookFile, choices: Choices, rules: &Rules) {
        if !file.path.ends_with(settings::LOCAL_FILE) {
            if !self.may_change(&file.path) {
                // If it has the team's hooks, nothing is missing.
                if file.registered().is_none() {
                    let cause = format!(
                        "git tracks it, and {} has no such file for you alone; use --scope project or --scope user",
                        file.agent.client.title()
                    );
                    self.plan.refused.push(FileError::new(&file.path, cause));
                }
                return;
            }
            self.claim(&file.path);
        }
        self.plan.edit(&file.path, |text| file.install(text, choices, rules).map(Some));
    }

    /// All that lies in the project beside config and hooks.
    fn project_files(&mut self, decisions: &Decisions) {
        let Profile { preset, is_minimal } = decisions.profile;
        let packages = if is_minimal { None } else { Some(&decisions.packages[..]) };
        let (detail, size) = decisions.config.instructions(preset);
        let instructions = packages.map(|packages| generated::instructions(packages, detail, size));
        self.instructions(&decisions.agents, instructions.as_deref());
        if self.scope == Scope::Local {
            self.keep_out_of_git(decisions.profile);
        } else {
            self.team_files(&decisions.agents, packages);
        }
    }

    /// Hides the files of a local set-up, and those that its sessions are going to make.
    fn keep_out_of_git(&mut self, profile: Profile) {
        let root = &self.project.root;
        if !profile.is_minimal {
            // The instructions have the model make these later.
            self.claim(&root.join(progress::FEATURES));
            self.claim(&root.join(progress::PROGRESS));
        }
        let own = Project::OWN_FILES.lines().filter(|name| !name.ends_with(".json"));
        let own = own.chain(["insights-history.json"]);
        self.for_user.extend(own.map(|name| root.join(".harnesskit").join(name)));
        if let Some(excludes) = Excludes::of(self.project) {
            excludes.add(&mut self.plan, &self.for_user);
        }
    }

    /// The ignore files and the notes. A minimal set-up has no `packages`.
    fn team_files(&mut self, agents: &[Agent], packages: Option<&[Package]>) {
        let project = self.project;
        let root = &project.root;
        let has_claude = agents.iter().any(|agent| agent.is_default());
        if has_claude {
            let ignored = packages.map(generated::ignored);
            git_files::set_block(&mut self.plan, &root.join(".claudeignore"), ignored.as_deref());
        }
        git_files::set_block(
            &mut self.plan,
            &root.join(".harnesskit/.gitignore"),
            Some(Project::OWN_FILES),
        );
        if has_claude {
            let path = project.repo.as_ref().map_or(root, |repo| &repo.top).join(".gitignore");
            git_files::set_block(&mut self.plan, &path, Some(settings::LOCAL_FILE));
        }
        if let Some(packages) = packages {
            self.notes(packages);
        }
        // A local set-up may have come first.
        if let Some(excludes) = Excludes::of(project) {
            excludes.remove(&mut self.plan, &self.for_team);
        }
    }

    fn notes(&mut self, packages: &[Package]) {
        let root = &self.project.root;
        self.plan.edit(&root.join(".harnesskit/detected.json"), |text| {
            let detected = json!({"v": 1, "packages": packages});
            let same =
                text.filter(|text| settings::parse(text).is_ok_and(|present| present == detected));
            Ok(Some(same.map_or(format!("{detected:#}\n"), str::to_owned)))
        });
        let first_notes = include_str!(concat!(env!("TEMPLATES"), "/progress.txt"));
        for (name, text) in
            [(progress::FEATURES, progress::NO_FEATURES), (progress::PROGRESS, first_notes)]
        {
            self.claim(&root.join(name));
            self.plan.create_if_missing(&root.join(name), text);
        }
        git_files::add_merging(&mut self.plan, self.project);
    }

    /// Sets our block in each file that these clients read, or takes it out.
    fn instructions(&mut self, agents: &[Agent], body: Option<&str>) {
        let root = &self.project.root;
        let has_claude = agents.iter().any(|agent| agent.is_default());
        let chosen = self.scope.claude_places().choose(self.project);
        let claudes = root.join(chosen);
        let files = Scope::instruction_files(self.project, agents, chosen);
        for path in files.iter().filter(|path| !has_claude || **path != claudes) {
            // A client that does not read `CLAUDE.md` would find nothing but our block.
            let is_only_ours = claude_md::own_text(path).is_none()
                && claude_md::own_text(&root.join(SHARED)).is_some();
            let pointer = if is_only_ours {
                "\n- This project's own instructions are in `CLAUDE.md`. Read that file too."
            } else {
                ""
            };
            self.block(path, body.map(|body| format!("{body}{pointer}")).as_deref());
        }
        self.leave_out_agents_file(agents, &files, body);
        if has_claude {
            self.claude_instructions(chosen, &files, body);
        }
    }

    /// Sets the block in Claude Code's file `chosen`, unless it loads the same from one of the other
    /// `files`, and takes it out of those that held it before.
    fn claude_instructions(&mut self, chosen: &str, files: &[PathBuf], body: Option<&str>) {
        let root = &self.project.root;
        let claudes = root.join(chosen);
        let shared = root.join(AGENTS);

        // A link to `AGENTS.md` is that file itself.
        let loads_shared = !claudes.is_symlink() && claude_md::loads_agents_file(root, chosen);
        let is_loaded = loads_shared && files.contains(&shared) && self.may_change(&shared);
        // The client for which the block went there may have been taken out since.
        let mut readers = Agent::all().filter(|agent| agent.setup.instructions == AGENTS);
        let is_left_over = self.scope == Scope::Project
            && !files.contains(&shared)
            && readers.all(|agent| agent.project_file(self.project).registered().is_none());
        if loads_shared && is_left_over && !shared.is_symlink() && claude_md::has_block(&shared) {
            self.block(&shared, None);
        }
        let mut parts = Vec::new();
        if claude_md::needs_import(&claudes) {
            parts.push(IMPORT);
        }
        if !is_loaded && let Some(body) = body {
            parts.push(body);
        }
        let block = (!parts.is_empty()).then(|| parts.join("\n\n"));
        self.block(&claudes, block.as_deref());

        // The team's block takes the place of one that a local set-up has left.
        if self.scope == Scope::Project && claude_md::hidden_by(self.project, FOR_USER).is_some() {
            let local = root.join(LOCAL);
            self.block(&local, claude_md::needs_import(&local).then_some(IMPORT));
        }
        let places = self.scope.claude_places();
        let other = root.join(if chosen == places.usual { places.rules } else { places.usual });
        if claude_md::has_block(&other) {
            self.block(&other, None);
        }
    }

    /// Takes away an `AGENTS.md` of ours that hides a file of the user's, and says who then has no block.
    fn leave_out_agents_file(&mut self, agents: &[Agent], files: &[PathBuf], body: Option<&str>) {
        let shared = self.project.root.join(AGENTS);
        let readers: Vec<&Agent> =
            agents.iter().filter(|agent| agent.setup.instructions == AGENTS).collect();
        if readers.is_empty() || files.contains(&shared) || shared.is_symlink() {
            return;
        }
        if claude_md::has_block(&shared) && claude_md::own_text(&shared).is_none() {
            self.block(&shared, None);
        }
        for agent in readers {
            if body.is_some() && agents_md::file_for(self.project, *agent, agents).is_none() {
                self.remarks.push(format!(
                    "{} gets no instructions, since a new {AGENTS} would hide a file of yours. Its hooks work all the same.",
                    agent.client.title()
                ));
            }
        }
    }

    /// A local set-up changes no file that git tracks.
    fn may_change(&self, path: &Path) -> bool {
        self.scope != Scope::Local || !git_files::is_tracked(self.project, path)
    }

    fn block(&mut self, path: &Path, body: Option<&str>) {
        if !self.may_change(path) {
            if body.is_some() {
                let name = self.project.name(path);
                self.remarks.push(format!(
                    "Git tracks {name}, so it gets no instructions from a local set-up."
                ));
            }
            return;
        }
        if body.is_some() && !path.ends_with(LOCAL) {
            self.claim(path);
        }
        self.plan.edit(path, |text| MARKDOWN.set(path, text, body));
    }
}

fn update_config(root: &CstObject, present: &Value, decisions: &Decisions) {
    let Profile { preset, is_minimal } = decisions.profile;
    // The shell-script HarnessKit's files have every version from none to 2.1.
    let version = present["schemaVersion"]
        .as_str()
        .and_then(|version| version.split('.').next()?.parse::<u32>().ok());
    if version.is_none_or(|major| major < 3) {
        json::set(root, "schemaVersion", &SCHEMA_VERSION.into());
    }
    let sets_preset = match present["preset"].as_str() {
        Some(name) => decisions.is_preset_chosen && name.parse().ok() != Some(preset),
        None => true,
    };
    if sets_preset {
        json::set(root, "preset", &preset.name().into());
    }
    minimal::set(root, present, is_minimal);
    if !decisions.gates.is_empty() {
        json::set(root, "gates", &json!(decisions.gates));
    }
}
