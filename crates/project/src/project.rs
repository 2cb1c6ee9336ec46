//! Finds the project from any subfolder or worktree.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use harnesskit_base::files::{FileError, spelling};
use harnesskit_base::git::Repo;
use harnesskit_base::{Environment, files};
use harnesskit_hook::clients;

use crate::config::{self, Config, ConfigFile, Scope};
use crate::trust;

const CONFIG: &str = ".harnesskit/config.json";
const LOCAL_CONFIG: &str = ".harnesskit/config.local.json";

/// The project that a folder belongs to.
#[derive(Clone, Debug)]
pub struct Project {
    /// The folder that it was found from.
    pub cwd: PathBuf,
    /// Its top, in the worktree at hand.
    pub root: PathBuf,
    /// The repository around `cwd`.
    pub repo: Option<Repo>,
    main_root: PathBuf,
    configured: bool,
    /// Where the user opened the client, or else `cwd`.
    start: PathBuf,
    ignored_config: Option<PathBuf>,
    environment: Environment,
}

impl Project {
    /// What in `.harnesskit` stays out of git, as the lines of an ignore file.
    pub const OWN_FILES: &str = "config.local.json\ncurrent-feature.txt\nfailures.json\nreport.html\n\
        audit/\nbackup/\nsession-logs/\nsessions/\nsummaries/";

    /// The nearest folder with a trusted config; else the repository; else where the session started.
    pub fn find(cwd: &Path) -> Self {
        let environment = Environment::Process;
        let cwd = spelling::real(cwd).unwrap_or_else(|_| cwd.to_owned());
        let repo = Repo::containing(&cwd);
        let start = trust::start_folder().unwrap_or(&cwd).to_owned();
        let mut ignored_config = None;
        let mut is_trusted = |(root, main_root): &(PathBuf, PathBuf)| {
            let trusted = trust::trusts_config(&start, root)
                || (root != main_root && trust::trusts_config(&start, main_root));
            ignored_config = ignored_config.take().or_else(|| (!trusted).then(|| root.clone()));
            trusted
        };
        let nearest = configured_above(&cwd, repo.as_ref()).find(&mut is_trusted);
        let configured = nearest.or_else(|| {
            let opened = (!cwd.starts_with(&start)).then(|| Repo::containing(&start))?;
            configured_above(&start, opened.as_ref()).find(&mut is_trusted)
        });
        let (root, main_root) = configured.clone().unwrap_or_else(|| match &repo {
            Some(repo) => (repo.top.clone(), repo.main_checkout().to_owned()),
            None => {
                let root = if cwd.starts_with(&start) { &start } else { &cwd };
                (root.clone(), root.clone())
            }
        });
        Self {
            cwd,
            root,
            main_root,
            repo,
            configured: configured.is_some(),
            start,
            ignored_config,
            environment,
        }
    }

    /// A set-up project at the top of `repo`, for tests that have no disk.
    pub fn imagined(repo: Repo, environment: Environment) -> Self {
        let (root, main_root) = (repo.top.clone(), repo.main_checkout().to_owned());
        let (cwd, start, repo) = (root.clone(), root.clone(), Some(repo));
        Self {
            cwd,
            root,
            main_root,
            repo,
            configured: true,
            start,
            ignored_config: None,
            environment,
        }
    }

    /// The root's twin in the main checkout, which holds the history of all worktrees.
    pub fn main_root(&self) -> &Path {
        &self.main_root
    }

    /// The variables that HarnessKit runs with.
    pub fn environment(&self) -> Environment {
        self.environment
    }

    /// The folder in which the user opened the client, if a client started this process.
    pub fn start_folder(&self) -> Option<PathBuf> {
        clients::DEFAULT.start_folder(self.environment)
    }

    /// Whether programs that lie around `path`, such as its linter or its tests, may be run.
    pub fn trusts(&self, path: &Path) -> bool {
        trust::trusts_path(&self.start, &spelling::real(path).unwrap_or_else(|_| path.to_owned()))
    }

    /// The nearest folder whose config would apply here if the user trusted it.
    pub fn ignored_config(&self) -> Option<&Path> {
        self.ignored_config.as_deref()
    }

    /// The project's shared config. A worktree that has none uses the main checkout's.
    pub fn config_file(&self) -> PathBuf {
        self.own_or_shared(CONFIG)
    }

    /// The config that is this user's alone, and that git ignores.
    pub fn local_config_file(&self) -> PathBuf {
        self.own_or_shared(LOCAL_CONFIG)
    }

    fn own_or_shared(&self, name: &str) -> PathBuf {
        let own = self.root.join(name);
        if self.root == self.main_root || own.exists() { own } else { self.main_root.join(name) }
    }

    /// All config layers that apply here, read afresh.
    pub fn config(&self) -> Config {
        let state = self.environment.state_folder();
        let mut files = vec![layer_file(Scope::Managed, config::managed_file(), &state)];
        if let Some(path) = config::user_file() {
            files.push(layer_file(Scope::User, path, &state));
        }
        if self.configured {
            let state = self.state();
            files.push(layer_file(Scope::Project, self.config_file(), &state));
            files.push(layer_file(Scope::Local, self.local_config_file(), &state));
        }
        Config::load(files)
    }

    /// The project's shared config alone, for what is written into files that the team gets.
    pub fn shared_config(&self) -> Config {
        if !self.configured {
            return Config::default();
        }
        Config::load(vec![layer_file(Scope::Project, self.config_file(), &self.state())])
    }

    /// Whether the user has set HarnessKit up for this project. If not, we write nothing here.
    pub fn is_set_up(&self) -> bool {
        self.configured || (self.repo.is_some() && config::user_file().is_some_and(|f| f.exists()))
    }

    /// The top of the main checkout, where Claude Code looks for local settings.
    pub fn checkout(&self) -> &Path {
        self.repo.as_ref().map_or(&self.main_root, |repo| repo.main_checkout())
    }

    /// A path under `.harnesskit` that all worktrees share.
    pub fn data(&self, name: &str) -> PathBuf {
        self.main_root.join(".harnesskit").join(name)
    }

    /// Creates a folder for what the hooks write. It ignores itself, whatever the project ignores.
    pub fn private_folder(&self, name: &str) -> Result<PathBuf, FileError> {
        let folder = self.data(name);
        let ignore = folder.join(".gitignore");
        files::links::check(&ignore)?;
        if !ignore.exists() {
            let made = fs::create_dir_all(&folder).and_then(|()| fs::write(&ignore, "*\n"));
            made.map_err(|error| FileError::new(&folder, error))?;
        }
        Ok(folder)
    }

    /// Has [`files::links::refused`] name the links among the hooks' own files, used yet or not.
    pub fn look_for_links(&self) {
        for folder in ["", "audit", "sessions", "summaries"].map(|name| self.data(name)) {
            let entries =
                files::links::check(&folder).ok().and_then(|()| fs::read_dir(folder).ok());
            // A long history must not slow a session's start.
            let some = entries.into_iter().flatten().flatten().take(200);
            let links = some.filter(|entry| entry.file_type().is_ok_and(|it| it.is_symlink()));
            links.for_each(|link| drop(files::links::check(&link.path())));
        }
    }

    /// Keeps our files out of git in a project whose `.harnesskit` has no ignore file from `init`.
    pub fn ignore_own_files(&self) {
        let write = |mut file: fs::File| writeln!(file, ".gitignore\n{}", Self::OWN_FILES);
        let _ =
            files::open(&self.data(".gitignore"), fs::File::options().write(true).create_new(true))
                .and_then(write);
    }

    /// The name under which git would commit here.
    pub fn author(&self) -> String {
        let ask = |repo: &Repo| repo.run(&["config", "user.name"], Duration::from_secs(1)).ok();
        let name = self.repo.as_ref().and_then(ask).or_else(|| self.environment.text("USER"));
        name.map_or("unknown".into(), |name| name.trim().to_owned())
    }

    /// This worktree's folder in the user's state folder, which holds what is no part of the project.
    pub fn state(&self) -> PathBuf {
        self.state_of(&self.root)
    }

    /// The same for the main checkout, whose folder all worktrees share.
    pub fn main_state(&self) -> PathBuf {
        self.state_of(&self.main_root)
    }

    fn state_of(&self, root: &Path) -> PathBuf {
        let all = self.environment.state_folder();
        crate::moves::adopt(root, |root| all.join(files::safe_name(&root.to_string_lossy())))
    }

    /// [`Project::short`] as text, with `~` for the home folder.
    pub fn name(&self, path: &Path) -> String {
        let short = self.short(path);
        let in_home = self
            .environment
            .home()
            .and_then(|home| Some(Path::new("~").join(short.strip_prefix(home).ok()?)));
        spelling::for_shell(in_home.as_deref().unwrap_or(short))
    }

    /// `path` as a user would name it: from the root, if it lies there.
    pub fn short<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(&self.root)
            .or_else(|_| path.strip_prefix(&self.main_root))
            .unwrap_or(path)
    }
}

/// A config file whose last good state is kept in the folder `state`.
fn layer_file(scope: Scope, path: PathBuf, state: &Path) -> ConfigFile {
    let copy = state.join(config::COPIES).join(format!("{scope:?}").to_lowercase());
    ConfigFile { scope, path, copy: Some(copy) }
}

/// The configured folders at and above `start`, each with its twin in the main checkout.
fn configured_above(start: &Path, repo: Option<&Repo>) -> impl Iterator<Item = (PathBuf, PathBuf)> {
    let has_config = |folder: &Path| {
        [CONFIG, LOCAL_CONFIG].iter().any(|name| folder.join(name).symlink_metadata().is_ok())
    };
    start.ancestors().filter_map(move |folder| {
        let linked = repo.filter(|repo| repo.main_checkout() != repo.top);
        let twin = linked.and_then(|repo| {
            let inside = folder.strip_prefix(&repo.top).ok()?;
            Some(repo.main_checkout().iter().chain(inside).collect::<PathBuf>())
        });
        (has_config(folder) || twin.as_deref().is_some_and(has_config))
            .then(|| (folder.to_owned(), twin.unwrap_or_else(|| folder.to_owned())))
    })
}
