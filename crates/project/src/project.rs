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
    /// Whether `root` has a config that applies.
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
        let cwd = real_folder(cwd);
        let repo = Repo::containing(&cwd);
        let start = trust::start_folder().unwrap_or(&cwd).to_owned();
        let mut search = ConfigSearch::above(&cwd, repo.as_ref(), &start);
        if search.trusted.is_none() && !cwd.starts_with(&start) {
            let second = ConfigSearch::above(&start, Repo::containing(&start).as_ref(), &start);
            search.trusted = second.trusted;
            search.ignored = search.ignored.or(second.ignored);
        }
        let configured = search.trusted.is_some();
        let Roots { root, main_root } = match (search.trusted, &repo) {
            (Some(roots), _) => roots,
            (None, Some(repo)) => Roots::of_repo(repo),
            (None, None) => Roots::at(if cwd.starts_with(&start) { &start } else { &cwd }),
        };
        Self {
            cwd,
            root,
            main_root,
            repo,
            configured,
            start,
            ignored_config: search.ignored,
            environment: Environment::Process,
        }
    }

    /// A set-up project at the top of `repo`, for tests that have no disk.
    pub fn imagined(repo: Repo, environment: Environment) -> Self {
        let Roots { root, main_root } = Roots::of_repo(&repo);
        Self {
            cwd: root.clone(),
            start: root.clone(),
            root,
            main_root,
            repo: Some(repo),
            configured: true,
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
        self.configured
            || (self.repo.is_some() && config::user_file().is_some_and(|file| file.exists()))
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
            made.map_err(|error| FileError::io(&folder, &error))?;
        }
        Ok(folder)
    }

    /// Has [`files::links::refused`] name the links among the hooks' own files, used yet or not.
    pub fn check_links(&self) {
        /// A long history must not slow a session's start.
        const MAX_ENTRIES: usize = 200;
        for folder in ["", "audit", "sessions", "summaries"].map(|name| self.data(name)) {
            if files::links::check(&folder).is_err() {
                continue;
            }
            for entry in files::entries_in(&folder).take(MAX_ENTRIES) {
                if entry.file_type().is_ok_and(|kind| kind.is_symlink()) {
                    let _ = files::links::check(&entry.path());
                }
            }
        }
    }

    /// Keeps our files out of git in a project whose `.harnesskit` has no ignore file from `init`.
    pub fn ignore_own_files(&self) {
        let path = self.data(".gitignore");
        if let Ok(mut file) = files::open(&path, fs::File::options().write(true).create_new(true)) {
            let _ = writeln!(file, ".gitignore\n{}", Self::OWN_FILES);
        }
    }

    /// The name under which git would commit here.
    pub fn author(&self) -> String {
        if let Some(repo) = &self.repo
            && let Ok(name) = repo.run(&["config", "user.name"], Duration::from_secs(1))
        {
            return name.trim().to_owned();
        }
        self.environment.text("USER").map_or("unknown".into(), |name| name.trim().to_owned())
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
        if let Some(home) = self.environment.home()
            && let Ok(inside) = short.strip_prefix(home)
        {
            return spelling::for_shell(&Path::new("~").join(inside));
        }
        spelling::for_shell(short)
    }

    /// `path` as a user would name it: from the root, if it lies there.
    pub fn short<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(&self.root)
            .or_else(|_| path.strip_prefix(&self.main_root))
            .unwrap_or(path)
    }
}

/// Most calls run in the opened folder, whose real path is known already.
fn real_folder(folder: &Path) -> PathBuf {
    match harnesskit_base::opened::folder() {
        Some(opened) if opened == folder => opened.to_owned(),
        _ => spelling::real(folder).unwrap_or_else(|_| folder.to_owned()),
    }
}

/// A config file whose last good state is kept in the folder `state`.
fn layer_file(scope: Scope, path: PathBuf, state: &Path) -> ConfigFile {
    let copy = state.join(config::COPIES).join(format!("{scope:?}").to_lowercase());
    ConfigFile { scope, path, copy: Some(copy) }
}

/// A project's top in the worktree at hand, and the same folder in the main checkout.
struct Roots {
    root: PathBuf,
    main_root: PathBuf,
}

impl Roots {
    fn at(folder: &Path) -> Self {
        Self { root: folder.to_owned(), main_root: folder.to_owned() }
    }

    fn of_repo(repo: &Repo) -> Self {
        Self { root: repo.top.clone(), main_root: repo.main_checkout().to_owned() }
    }

    /// Those of `folder`, if it has a config here or in the main checkout.
    fn if_configured(folder: &Path, repo: Option<&Repo>) -> Option<Self> {
        if let Some(repo) = repo
            && repo.main_checkout() != repo.top
            && let Ok(inside) = folder.strip_prefix(&repo.top)
        {
            let main_root: PathBuf = repo.main_checkout().iter().chain(inside).collect();
            let is_configured = has_config(folder) || has_config(&main_root);
            return is_configured.then(|| Self { root: folder.to_owned(), main_root });
        }
        has_config(folder).then(|| Self::at(folder))
    }

    /// Whether their config applies to a session that was opened in `start`.
    fn are_trusted(&self, start: &Path) -> bool {
        trust::trusts_config(start, &self.root)
            || (self.root != self.main_root && trust::trusts_config(start, &self.main_root))
    }
}

fn has_config(folder: &Path) -> bool {
    [CONFIG, LOCAL_CONFIG].iter().any(|name| folder.join(name).symlink_metadata().is_ok())
}

/// What a search for a config has found on its way up.
struct ConfigSearch {
    /// The nearest config that applies.
    trusted: Option<Roots>,
    /// The nearest folder before that whose config is not trusted.
    ignored: Option<PathBuf>,
}

impl ConfigSearch {
    /// Searches `folder`, which lies in `repo`, and those above it.
    fn above(folder: &Path, repo: Option<&Repo>, start: &Path) -> Self {
        let mut ignored = None;
        for roots in folder.ancestors().filter_map(|above| Roots::if_configured(above, repo)) {
            if roots.are_trusted(start) {
                return Self { trusted: Some(roots), ignored };
            }
            ignored = ignored.or(Some(roots.root));
        }
        Self { trusted: None, ignored }
    }
}
