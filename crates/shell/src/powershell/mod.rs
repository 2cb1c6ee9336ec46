//! Reads PowerShell as the same simple commands as bash.
//!
//! A cmdlet or a .NET call is *lowered*: it is recorded as the POSIX command with the same effect,
//! so `Remove-Item -Rec x` becomes `rm -r -- x`, and no rule has to know PowerShell.
//! [`Command::typed`](crate::Command::typed) keeps the user's own words for messages.
//!
//! | Files | Job |
//! |---|---|
//! | `syntax` | From text to our own syntax tree |
//! | `shell`, `value` | The state of one PowerShell, and what its variables hold |
//! | `flow`, `call`, `blocks` | Control flow, one call, and the functions and scripts that it runs |
//! | `expression`, `operators`, `members`, `dotnet` | The value of an expression |
//! | `binding`, `cmdlets` | Parameters, and the cmdlets that we lower; to add one, add a row |
//! | `launch` | The command line of `pwsh` itself |

mod binding;
mod blocks;
mod call;
mod cmdlets;
mod dotnet;
mod expression;
mod flow;
mod launch;
mod members;
mod operators;
mod shell;
mod syntax;
mod value;

pub use syntax::outline_powershell;
