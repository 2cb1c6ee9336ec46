//! Reads shell text as the simple commands that it would run.
//!
//! ```
//! use harnesskit_shell::{Start, read};
//!
//! let start = Start::new("/home/dev/app".into(), None, |_variable| None);
//! let script = read("out=build; cd web && timeout 60 rm -rf $out $(cat list)", &start);
//! assert_eq!(script.gap, None);
//!
//! let programs: Vec<&str> = script.commands.iter().map(|command| &*command.program).collect();
//! assert_eq!(programs, ["cd", "cat", "timeout", "rm"]);
//!
//! let rm = &script.commands[3];
//! let args = rm.options("");
//! assert_eq!(rm.cwd.as_str(), "/home/dev/app/web");
//! assert!(args.has("-r --recursive"));
//! assert_eq!(args.operands[0].literal(), Some("build"));
//! assert_eq!(args.operands[1].literal(), None); // Only a run could tell what `cat` prints.
//! ```
//!
//! # One model of a command
//!
//! [`read()`] parses a line as bash and walks it as the shell would. It follows control flow, `cd`,
//! variables, functions and substitutions, and looks inside wrappers (`sudo`, `npx`, `ssh`),
//! `bash -c` and other languages' one-liners. The result is a [`Script`]: a flat list with one
//! [`Command`] for each program that could run, on any branch. So a caller needs to know no shell
//! syntax. It picks commands by their program, and reads their options with [`Args`], the one
//! option parser.
//!
//! Nothing is run and no file is opened. What only a run could tell stays an unknown part of a
//! [`Word`], and is never guessed.
//!
//! Size, depth and time are bounded. When a text passes a bound or does not parse,
//! [`Script::gap`] says why, and the list is incomplete: do not take such a line for harmless.
//!
//! # Text as it is typed
//!
//! [`split`], [`words`], [`substitutions`], [`without_redirects`] and [`outline`] only cut text,
//! to show it or to match it against the client's permission rules. They expand nothing and are
//! no model of what a command does.
//!
//! # Where things are
//!
//! One walker holds the state of the shell and records the commands. Each dialect parses its own
//! syntax and drives that walker. PowerShell and cmd *lower* their own commands to the POSIX ones
//! with the same effect, so that a caller needs to know only those.
//!
//! | File or folder | Job |
//! |---|---|
//! | `read`, `limits` | The entry points and their bounds |
//! | `model` | What a caller gives and gets |
//! | `walker` | The state that all dialects share |
//! | `bash`, `zsh` | Bash, and where zsh differs from it |
//! | `powershell`, `cmd`, `windows` | The shells of Windows, and what they have in common |
//! | `launchers` | Programs that run another command; to add one, add a row to `wrappers` |
//! | `inline` | Code in other languages, such as Python |
//! | `lexical` | Text as it is typed |
//! | `text` | Names, paths, globs and escapes in plain strings |
//!
//! This crate is internal to HarnessKit, and its Rust API may change in any release.

mod bash;
mod cmd;
mod inline;
mod launchers;
mod lexical;
mod limits;
mod model;
mod powershell;
mod read;
mod text;
mod walker;
mod windows;
mod zsh;

pub use launchers::{LaunchForm, is_launcher, launches};
pub use lexical::{outline, split, substitutions, without_redirects, words};
pub use limits::Gap;
pub use model::{
    Args, Caller, Command, Condition, Dialect, LooseArgs, LooseOperand, Place, Redirect, RunAs,
    Script, ScriptFile, SourceLine, Start, Word,
};
pub use powershell::outline_powershell;
pub use read::{is_one_command, read, read_as, read_code, read_file_as};
pub use text::{glob_for_regex, is_basic, listed};
