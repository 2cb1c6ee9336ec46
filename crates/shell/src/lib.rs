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
//! # Text as it is spelt
//!
//! [`split`], [`words`], [`substitutions`], [`without_redirects`] and [`outline`] only cut text,
//! to show it or to match it against the client's permission rules. They expand nothing and are
//! no model of what a command does.
//!
//! # Where things are
//!
//! | Files | Job |
//! |---|---|
//! | `read`, `limits` | The entry point and its bounds |
//! | `command`, `word`, `args` | What a caller gets |
//! | `walk`, `scope` | The state of one reading, and of the shell in it |
//! | `flow`, `compound`, `simple`, `builtins` | Control flow, simple commands, and builtins such as `cd` |
//! | `caller`, `branches`, `course`, `condition` | Reading a script for the arguments that it is given |
//! | `expand`, `parameter`, `braces`, `escapes`, `scan` | From a word as typed to its value |
//! | `wrappers`, `readings`, `unwrap` | Programs that run another command; to add one, add a row |
//! | `interpreters`, `inline` | Code that is given to a shell or to another language |
//! | `status` | Whose exit status decides the line's |
//! | `output` | What plain programs such as `echo` print |
//! | `dialect`, `powershell`, `cmd`, `windows` | Other shells, read as the same commands |
//! | `zsh` | Where zsh differs from bash |
//! | `spelling` | Text as it is spelt |
//!
//! This crate is internal to HarnessKit, and its Rust API may change in any release.

mod args;
mod bash;
mod caller;
mod cmd;
mod command;
mod dialect;
mod escapes;
mod inline;
mod interpreters;
mod limits;
mod powershell;
mod read;
mod readings;
mod spelling;
mod unwrap;
mod windows;
mod word;
mod wrappers;
mod zsh;

pub use args::{Args, LooseArgs, is_basic, listed};
pub use bash::scope::Start;
pub use caller::Caller;
pub use command::{Command, Origin, Place, Redirect, RunAs, Script, ScriptFile};
pub use dialect::{Dialect, read_as, read_file_as};
pub use limits::Gap;
pub use powershell::outline_powershell;
pub use read::{is_one_command, read, read_code};
pub use spelling::{outline, split, substitutions, without_redirects, words};
pub use word::{Word, glob_for_regex};
pub use wrappers::{is_launcher, launches};
