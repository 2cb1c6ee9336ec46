//! Which files `init` writes, and what goes into each.

use std::path::{Path, PathBuf};

use harnesskit_base::files::FileError;
use harnesskit_hook::clients::claude::settings;
use harnesskit_hook::clients::handler::Choices;
use harnesskit_project::config::{Detail, Gate, Granularity, Preset, SCHEMA_VERSION};
use harnesskit_project::detect::Package;
use harnesskit_project::instructions::{AGENTS, LOCAL, SHARED};
use harnesskit_project::{Project, progress};
use serde_json::json;

use crate::cli::scope::Scope;
use crate::setup::agents_md;
use crate::setup::claude_md::{self, FOR_USER, IMPORT};
use crate::setup::git_files::{self, Excludes};
use crate::setup::hook_file::{Agent, HookFile};
use crate::setup::marks::{IGNORE_FILE, MARKDOWN};
use crate::setup::plan::Plan;
use crate::setup::registration::Rules;
use crate::setup::{generated, json, minimal};

pub(super) struct Layout<'a> {
    project: &'a Project,
    scope: Scope,
    pub(super) plan: Plan,
    /// The files that are meant to be committed.
    pub(super) for_team: Vec<PathBuf>,
    /// The files that a local set-up has to keep out of git.
    for_user: Vec<PathBuf>,
    /// What the user has to know about files that are left as they are.
    pub(super) remarks: Vec<String>,
}

impl<'a> Layout<'a> {
    pub(super) fn new(project: &'a Project, scope: Scope) -> Self {
        let (for_team, for_user, remarks) = Default::default();
        Self { project, scope, plan: Plan::default(), for_team, for_user, remarks }
    }

    /// Notes whose file this is. One that the user has made stays as git sees it.
    fn claim(&mut self, path: &Path) {
        match self.scope {
            Scope::Project => self.for_team.push(path.to_owned()),
            Scope::Local if path.symlink_metadata().is_err() => self.for_user.push(path.to_owned()),
            _ => {}
        }
    }

    pub(super) fn config(
        &mut self,
        path: &Path,
        preset: Preset,
        was_chosen: bool,
        is_minimal: bool,
        gates: &[Gate],
    ) {
        self.for_team.extend((self.scope == Scope::Project).then(|| path.to_owned()));
        self.plan.edit(path, |text| {
            let edited = json::edit_with_comments(path, text, |root, present| {
                // The shell-script HarnessKit's files have every version from none to 2.1.
                let version = present["schemaVersion"]
                    .as_str()
                    .and_then(|version| version.split('.').next()?.parse::<u32>().ok());
                if version < Some(3) {
                    json::set(root, "schemaVersion", &SCHEMA_VERSION.into());
                }
                let named = present["preset"].as_str();
                if named.is_none()
                    || (was_chosen && named.and_then(|name| name.parse().ok()) != Some(preset))
                {
                    json::set(root, "preset", &preset.name().into());
                }
                minimal::set(root, present, is_minimal);
                if !gates.is_empty() {
                    json::set(root, "gates", &serde_json::json!(gates));
                }
            });
            edited.map(Some)
        });
    }

    pub(super) fn hooks(&mut self, file: &HookFile, choices: Choices, rules: &Rules) {
        if !file.path.ends_with(settings::LOCAL_FILE) {
            if self.scope == Scope::Local && git_files::is_tracked(self.project, &file.path) {
                let cause = format!(
                    "git tracks it, and {} has no such file for you alone; use --scope project or --scope user",
                    file.agent.client.title()
                );
                return self.plan.refused.extend(
                    file.registered().is_none().then(|| FileError::new(&file.path, cause)),
                );
            }
            self.claim(&file.path);
        }
        self.plan.edit(&file.path, |text| file.install(text, choices, rules).map(Some));
    }

    /// All that lies in the project beside config and hooks. A minimal set-up has no `packages`.
    pub(super) fn project_files(
        &mut self,
        agents: &[Agent],
        packages: Option<&[Package]>,
        (detail, size): (Detail, Granularity),
    ) {
        let (project, root) = (self.project, &self.project.root);
        let instructions = packages.map(|packages| generated::instructions(packages, detail, size));
        self.instructions(agents, instructions.as_deref());
        if self.scope == Scope::Local {
            // The instructions have the model make these later.
            let notes = packages.map(|_| [progress::FEATURES, progress::PROGRESS]);
            notes.into_iter().flatten().for_each(|name| self.claim(&root.join(name)));
            let own = Project::OWN_FILES.lines().filter(|name| !name.ends_with(".json"));
            let own = own.chain(["insights-history.json"]);
            self.for_user.extend(own.map(|name| root.join(".harnesskit").join(name)));
            return Excludes::of(project)
                .into_iter()
                .for_each(|excludes| excludes.add(&mut self.plan, &self.for_user));
        }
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
            self.plan.edit(&path, |text| IGNORE_FILE.set(&path, text, Some(settings::LOCAL_FILE)));
        }
        if let Some(packages) = packages {
            self.notes(packages);
        }
        // A local set-up may have come first.
        Excludes::of(project)
            .into_iter()
            .for_each(|excludes| excludes.remove(&mut self.plan, &self.for_team));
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
        git_files::set_merging(&mut self.plan, self.project, true);
    }

    /// Sets our block in each file that these clients read, or takes it out.
    fn instructions(&mut self, agents: &[Agent], body: Option<&str>) {
        let root = &self.project.root;
        let has_claude = agents.iter().any(|agent| agent.is_default());
        let places = self.scope.claude_places();
        let chosen = places.choose(self.project);
        let (claudes, shared) = (root.join(chosen), root.join(AGENTS));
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
        self.leave_out_agents_file(agents, &files, body.is_some());
        if !has_claude {
            return;
        }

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
        let import = claude_md::needs_import(&claudes).then_some(IMPORT);
        let parts: Vec<&str> = import.into_iter().chain(body.filter(|_| !is_loaded)).collect();
        self.block(&claudes, (!parts.is_empty()).then(|| parts.join("\n\n")).as_deref());

        // The team's block takes the place of one that a local set-up has left.
        if self.scope == Scope::Project && claude_md::hidden_by(self.project, FOR_USER).is_some() {
            let local = root.join(LOCAL);
            self.block(&local, claude_md::needs_import(&local).then_some(IMPORT));
        }
        let other = root.join(if chosen == places.usual { places.rules } else { places.usual });
        if claude_md::has_block(&other) {
            self.block(&other, None);
        }
    }

    /// Takes away an `AGENTS.md` of ours that hides a file of the user's, and says who then has no block.
    fn leave_out_agents_file(&mut self, agents: &[Agent], files: &[PathBuf], has_body: bool) {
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
            if has_body && agents_md::file_for(self.project, *agent, agents).is_none() {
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
            let remark = format!(
                "Git tracks {}, so it gets no instructions from a local set-up.",
                self.project.name(path)
            );
            return self.remarks.extend(body.map(|_| remark));
        }
        if body.is_some() && !path.ends_with(LOCAL) {
            self.claim(path);
        }
        self.plan.edit(path, |text| MARKDOWN.set(path, text, body));
    }
}
