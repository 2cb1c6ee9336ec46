//! Which programs write, move or delete which of their arguments.

use std::path::PathBuf;

use harnesskit_hook::Edit;
use harnesskit_shell::{Redirect, Word, listed};

use super::effect::{Access, FileEffect, Site};
use super::resolve::Template;
use super::{listing, transfer};
use crate::facts::FileKind;
use crate::git::Git;
use crate::line::{FileTool, Step};

/// The programs that rewrite a file with `-i` or its like.
pub const IN_PLACE_EDITORS: &str = "sed perl ruby yq sd";

/// Programs, and the option that names their output file.
const OUTPUT_OPTIONS: &[(&str, &str)] = &[
    ("curl sort", "-o --output"),
    ("wget", "-O --output-document"),
    ("openssl", "-out -keyout"),
    ("ssh-keygen", "-f"),
];

impl<'a> Step<'a> {
    /// What it does to files. Of a command's reads, only a copy's count.
    pub fn effects(self) -> &'a [FileEffect] {
        self.line.effects[self.index].get_or_init(|| match self.file_tool() {
            Some(tool) => of_file_tool(self, tool),
            None => of_command(self),
        })
    }

    /// The files on this machine that these names and globs stand for.
    pub fn existing<'w>(self, words: impl IntoIterator<Item = &'w Word>) -> Vec<PathBuf> {
        Template::new(Access::Read)
            .on_all(self, words)
            .into_iter()
            .filter(|effect| effect.site == Site::Here && !effect.is_pattern)
            .map(|effect| effect.path)
            .filter(|path| self.facts.kind(path) == Some(FileKind::File))
            .collect()
    }

    /// The files that are its input, as after `<` or `cat FILE |`.
    pub fn piped_files(self) -> Vec<PathBuf> {
        let Some(input) = &self.command.stdin else { return Vec::new() };
        self.sources(input)
            .filter(|source| source.is("cat"))
            .flat_map(|cat| cat.existing(cat.command.options("").operands))
            .collect()
    }
}

fn of_file_tool(step: Step, tool: FileTool) -> Vec<FileEffect> {
    let template = match tool {
        FileTool::Edit(edit) => Template::new(Access::Write).writing(Some(edit.clone())),
        FileTool::Read | FileTool::Search(_) => Template::new(Access::Read),
    };
    template.on_all(step, &step.command.args)
}

fn of_command(step: Step) -> Vec<FileEffect> {
    let mut effects = by_program(step).unwrap_or_default();
    effects.extend(step.command.redirects.iter().flat_map(|redirect| redirected(step, redirect)));
    effects
}

/// The effects of the program itself, without its redirects. `None` if it is not known to have any.
fn by_program(step: Step) -> Option<Vec<FileEffect>> {
    let command = step.command;
    let program = command.program.as_str();
    // Homebrew installs the GNU tools under these names.
    let program = program
        .strip_prefix('g')
        .filter(|tool| listed("rm mv cp sed find chmod chown tar dd", tool))
        .unwrap_or(program);
    let delete = Template::new(Access::Delete);
    let write = Template::new(Access::Write);
    Some(match program {
        "rm" | "unlink" | "srm" => {
            let args = command.options("");
            delete.recursive(args.has("-r -R --recursive")).on_all(step, args.operands)
        }
        "rimraf" | "del-cli" | "premove" => {
            let operands = command.options("").operands;
            let globs: Vec<Word> = operands.into_iter().map(Word::as_glob).collect();
            delete.recursive(true).on_all(step, &globs)
        }
        // What is in the trash can be put back, so it has only moved.
        "trash" | "trash-put" | "rmtrash" => {
            Template::new(Access::Move).recursive(true).on_all(step, command.options("").operands)
        }
        "shred" => delete.on_all(step, command.options("-n --iterations -s --size").operands),
        "find" => delete.on_listed(step, listing::deleted_by_find(step)?),
        "chmod" | "chown" | "chgrp" => {
            let args = command.options("");
            // In `chmod -x file` the mode looks like an option.
            let has_mode_operand = !args.has("-r -w -x --reference");
            let files = args.operands.get(usize::from(has_mode_operand)..)?;
            Template::new(Access::Permissions)
                .recursive(args.has("-R --recursive"))
                .on_all(step, files.iter().copied())
        }
        "cp" | "mv" | "install" | "ln" | "rsync" | "scp" | "ditto" => {
            transfer::copy_or_move(step, program)?
        }
        "tar" | "zip" => transfer::pack(step, program)?,
        "tee" | "sponge" => {
            let args = command.options("");
            let appends = args.has("-a --append");
            let edit = written(command.stdin.as_ref(), appends);
            write.appending(appends).writing(edit).on_all(step, args.operands)
        }
        "truncate" => write.on_all(step, command.options("-s --size -r --reference").operands),
        "dd" => {
            let output = |word: &Word| Some(word.with_text(word.as_str().strip_prefix("of=")?));
            write.on(step, &command.args.iter().find_map(output)?)
        }
        _ if listed(IN_PLACE_EDITORS, program) => in_place(step, program)?,
        "git" => by_git(&Git::of(step)?)?,
        _ => by_output_option(step, program)?,
    })
}

fn by_git(git: &Git) -> Option<Vec<FileEffect>> {
    let Git { step, args, .. } = git;
    let is_forced = args.has("-f --force");
    if git.is("mv") && is_forced {
        return Some(
            Template::new(Access::Write).on(*step, &git.cwd().join(args.operands.last()?)),
        );
    }
    if !git.is("rm") || args.has("--cached -n --dry-run") {
        return None;
    }
    // Without force, git refuses to remove what it could not restore.
    let delete = Template::new(Access::Delete).recursive(args.has("-r") && is_forced);
    Some(args.operands.iter().flat_map(|word| delete.on(*step, &git.cwd().join(word))).collect())
}

fn by_output_option(step: Step, program: &str) -> Option<Vec<FileEffect>> {
    let (_, option) = OUTPUT_OPTIONS.iter().find(|(programs, _)| listed(programs, program))?;
    let args = step.command.options(option);
    if program == "ssh-keygen" && !args.has("-t") {
        return None;
    }
    // A key generator is its own source: it puts nothing of the agent's into a new file.
    let source = step.is("openssl ssh-keygen").then(|| program.into());
    let files = args.values(option).filter(|file| *file != "-");
    Some(Template::new(Access::Write).copying(source).on_all(step, files))
}

/// Writing `text` to a file as an edit, if all of the text is known.
fn written(text: Option<&Word>, append: bool) -> Option<Edit> {
    let new = text?.literal()?.to_owned();
    Some(if append {
        Edit::Replace { old: String::new(), new, all: false }
    } else {
        Edit::Whole(new)
    })
}

fn redirected(step: Step, redirect: &Redirect) -> Vec<FileEffect> {
    let source = match &step.command.args[..] {
        [file] if step.is("cat") => step.path(file),
        _ => None,
    };
    Template::new(Access::Write)
        .writing(written(redirect.text.as_ref(), redirect.append))
        .copying(source)
        .appending(redirect.append)
        .on(step, &redirect.target)
}

fn in_place(step: Step, program: &str) -> Option<Vec<FileEffect>> {
    let args = step.command.options("-e --expression -f --file -i? -M? -I?");
    let is_in_place = args.has("-i --in-place --inplace") || (program == "sed" && args.has("-I"));
    if program != "sd" && !is_in_place {
        return None;
    }
    // BSD sed takes the backup suffix as a word of its own. No script starts with a dot.
    let is_script_first = program == "sed" && !args.has("-e --expression -f --file");
    let is_suffix =
        |word: &&Word| *word == "" || (is_script_first && word.as_str().starts_with('.'));
    let mut operands = args.operands.iter().copied().skip_while(is_suffix);
    let script = args.value("-e --expression -f --file").or_else(|| operands.next())?;
    if program == "sd" {
        // Its replacement is an operand of its own.
        operands.next();
    }
    let has_one_script = args.values("-e --expression").count() <= 1;
    let edit = if has_one_script { substitution(script.as_str()) } else { None };
    Some(Template::new(Access::Write).writing(edit).on_all(step, operands))
}

/// `s/old/new/` as an edit. If `old` is a real regex, the edit will not apply to the file.
fn substitution(script: &str) -> Option<Edit> {
    let delimiter = script.strip_prefix('s')?.chars().next()?;
    let [_, old, new, _] = script[1..].split(delimiter).collect::<Vec<_>>()[..] else {
        return None;
    };
    Some(Edit::Replace {
        old: old.replace('\\', ""),
        new: new.replace("\\n", "\n").replace('\\', ""),
        all: true,
    })
}
