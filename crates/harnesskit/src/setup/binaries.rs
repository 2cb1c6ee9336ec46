//! Puts the binaries where the registered handlers look for them.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use harnesskit_base::Environment;
use harnesskit_base::files::spelling;
use harnesskit_hook::clients::handler::BIN_FOLDER;

/// The guard comes first: once the folder exists, a running session blocks until it is there.
pub(crate) const NAMES: &[&str] = &[
    "guardrails",
    "session-start",
    "session-log",
    "session-end",
    "post-edit-lint",
    "post-edit-typecheck",
    "pre-commit-test",
    "harnesskit",
];

pub(crate) fn folder() -> Result<PathBuf> {
    Ok(Environment::Process
        .home()
        .context("there is no home folder to install into; set HOME")?
        .join(BIN_FOLDER))
}

/// Whether a shell finds `harnesskit`. Under npx or uvx it does, but only for this run.
pub(crate) fn is_on_path() -> bool {
    which::which("harnesskit")
        .is_ok_and(|path| !path.iter().any(|part| part == "_npx") && !is_in_venv(&path))
}

fn is_in_venv(binary: &Path) -> bool {
    binary.ancestors().nth(2).is_some_and(|folder| folder.join("pyvenv.cfg").exists())
}

/// A binary that has to be linked or copied.
pub(crate) struct Outdated {
    source: PathBuf,
    target: PathBuf,
}

pub(crate) fn outdated() -> Result<Vec<Outdated>> {
    let own = std::env::current_exe()
        .and_then(spelling::real)
        .context("cannot find the running program")?;
    let mut outdated = Vec::new();
    for name in NAMES.iter().map(|name| format!("{name}{EXE_SUFFIX}")) {
        let source = own.with_file_name(&name);
        let target = folder()?.join(&name);
        ensure!(
            which::which(&source).is_ok(),
            "{} is missing or not executable; install HarnessKit again",
            source.display()
        );
        let is_current = match spelling::real(&target) {
            Ok(real) if real == source => true,
            Ok(_) => {
                !lasts(&source)
                    && which::which(&target).is_ok()
                    && fs::read(&target)? == fs::read(&source)?
            }
            Err(_) => false,
        };
        if !is_current {
            outdated.push(Outdated { source, target });
        }
    }
    Ok(outdated)
}

/// A link follows upgrades, but would break when a build folder, a download or a cache is cleared.
fn lasts(source: &Path) -> bool {
    let is_cache =
        |folder: &Path| folder.ends_with("node_modules") || folder.join("CACHEDIR.TAG").exists();
    cfg!(unix)
        && source.parent().is_some_and(|folder| folder.ends_with("bin"))
        && !source.starts_with(Environment::Process.temp_folder())
        && !source.ancestors().any(is_cache)
        && !is_in_venv(source)
        && !is_quarantined(source)
}

/// macOS marks each file of a download, and starts none that the user has not approved.
#[cfg(any(target_os = "macos", target_os = "linux"))]
fn is_quarantined(file: &Path) -> bool {
    // Linux keeps the mark of a file from a Mac under this name.
    let name = if cfg!(target_os = "macos") {
        "com.apple.quarantine"
    } else {
        "user.com.apple.quarantine"
    };
    rustix::fs::getxattr(file, name, &mut [0; 1024]).is_ok()
}

#[cfg(not(any(target_os = "macos", target_os = "linux")))]
fn is_quarantined(_file: &Path) -> bool {
    false
}

/// `fs::copy` would bring the mark of quarantine along.
fn copy_bytes(source: &Path, target: &Path) -> std::io::Result<()> {
    let mut copy = fs::File::create_new(target)?;
    std::io::copy(&mut fs::File::open(source)?, &mut copy)?;
    copy.set_permissions(fs::metadata(source)?.permissions())
}

impl Outdated {
    /// Replaces the target in one step, since a session may be running it.
    pub(crate) fn install(&self) -> Result<()> {
        self.replace_target().with_context(|| format!("cannot install {}", self.target.display()))
    }

    fn replace_target(&self) -> std::io::Result<()> {
        let folder = self.target.parent().unwrap_or(&self.target);
        fs::create_dir_all(folder)?;
        let new = tempfile::Builder::new().make_in(folder, |name| self.link_or_copy(name))?;
        Ok(new.into_temp_path().persist(&self.target)?)
    }

    fn link_or_copy(&self, to: &Path) -> std::io::Result<()> {
        #[cfg(unix)]
        if lasts(&self.source) {
            return std::os::unix::fs::symlink(&self.source, to);
        }
        copy_bytes(&self.source, to)
    }
}
