//! The one place where environment variables are read.

use std::ffi::OsString;
use std::path::PathBuf;

/// Looks up one variable as text.
type Lookup = fn(&str) -> Option<String>;

/// The variables that a hook or a command runs with.
#[derive(Clone, Copy, Debug, Default)]
pub enum Environment {
    /// Those of this process.
    #[default]
    Process,
    /// Those that a test has chosen.
    Fixed(Lookup),
}

impl Environment {
    /// The function that reads variables as text.
    pub fn lookup(self) -> Lookup {
        match self {
            Self::Process => |name| std::env::var(name).ok(),
            Self::Fixed(lookup) => lookup,
        }
    }

    /// Each variable whose name and value are text. A test's are not listed.
    pub fn all(self) -> Vec<(String, String)> {
        if let Self::Fixed(_) = self {
            return Vec::new();
        }
        let mut variables = Vec::new();
        for (name, value) in std::env::vars_os() {
            if let (Ok(name), Ok(value)) = (name.into_string(), value.into_string()) {
                variables.push((name, value));
            }
        }
        variables
    }

    /// A variable's value as text.
    pub fn text(self, name: &str) -> Option<String> {
        self.lookup()(name)
    }

    /// A variable's exact value, which need not be UTF-8.
    pub fn exact(self, name: &str) -> Option<OsString> {
        match self {
            Self::Process => std::env::var_os(name),
            Self::Fixed(lookup) => lookup(name).map(OsString::from),
        }
    }

    /// The path that a variable names.
    pub fn path(self, name: &str) -> Option<PathBuf> {
        self.exact(name).map(PathBuf::from)
    }

    /// The user's home folder.
    pub fn home(self) -> Option<PathBuf> {
        match self {
            Self::Process => std::env::home_dir(),
            Self::Fixed(_) => self.path("HOME"),
        }
    }

    /// The system's folder for temporary files.
    pub fn temp_folder(self) -> PathBuf {
        match self {
            Self::Process => std::env::temp_dir(),
            Self::Fixed(_) => self.path("TMPDIR").unwrap_or_else(|| "/tmp".into()),
        }
    }

    /// Where HarnessKit keeps what belongs to this user alone.
    pub fn state_folder(self) -> PathBuf {
        self.path("XDG_STATE_HOME")
            .filter(|folder| folder.is_absolute())
            .or_else(|| Some(self.home()?.join(".local").join("state")))
            .unwrap_or_else(|| self.temp_folder())
            .join("harnesskit")
    }
}
