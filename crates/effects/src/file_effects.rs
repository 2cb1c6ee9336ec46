//! Which programs write, move or delete which of their arguments.

use std::path::{Path, PathBuf};

use harnesskit_hook::Edit;
use harnesskit_shell::{Args, Redirect, Word, listed};

use super::file::{Access, FileEffect, Site};
use super::find::Find;
use super::listing;
use super::resolve::Template;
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
        let effects = Template::new(Access::Read).on_all(self, words).into_iter();
        let exists = |effect: &FileEffect| {
            effect.site == Site::Here
                && !effect.is_pattern
                && self.facts.kind(&effect.path) == Some(FileKind::File)
        };
        effects.filter(exists).map(|effect| effect.path).collect()
    }

    /// The files that are its input, as after `<` or `cat FILE |`.
    pub fn piped_files(self) -> Vec<PathBuf> {
        let input = self.command.stdin.iter();
        let cats = input.flat_map(|input| self.sources(input)).filter(|source| source.is("cat"));
        cats.flat_map(|cat| cat.existing(cat.command.options("").operands)).collect()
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

fn by_program(step: Step) -> Option<Vec<FileEffect>> {
    let command = step.command;
    let program = command.program.as_str();
    // Homebrew installs the GNU tools under these names.
    let program = program
        .strip_prefix('g')
        .filter(|it| listed("rm mv cp sed find chmod chown tar dd", it))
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
        "cp" | "mv" | "install" | "ln" | "rsync" | "scp" | "ditto" => transfer(step, program)?,
        "tar" | "zip" => archive(step, program)?,
        "tee" | "sponge" => {
            let args = command.options("");
            write
                .appending(args.has("-a --append"))
                .writing(written(command.stdin.as_ref(), args.has("-a --append")))
                .on_all(step, args.operands)
        }
        "truncate" => write.on_all(step, command.options("-s --size -r --reference").operands),
        "dd" => {
            let output = |word: &Word| Some(word.with_text(word.as_str().strip_prefix("of=")?));
            write.on(step, &command.args.iter().find_map(output)?)
        }
        _ if listed(IN_PLACE_EDITORS, program) => in_place(step, program)?,
        "git" if Git::of(step).is_some_and(|git| git.is("mv") && git.args.has("-f --force")) => {
            let git = Git::of(step)?;
            write.on(step, &git.cwd().join(git.args.operands.last()?))
        }
        "git" => {
            let git = Git::of(step)
                .filter(|git| git.is("rm") && !git.args.has("--cached -n --dry-run"))?;
            // Without force, git refuses to remove what it could not restore.
            let template = delete.recursive(git.args.has("-r") && git.args.has("-f --force"));
            git.args
                .operands
                .iter()
                .flat_map(|word| template.on(step, &git.cwd().join(word)))
                .collect()
        }
        _ => {
            let (_, option) =
                OUTPUT_OPTIONS.iter().find(|(programs, _)| listed(programs, program))?;
            let args = command.options(option);
            if program == "ssh-keygen" && !args.has("-t") {
                return None;
            }
            // A key generator is its own source: it puts nothing of the agent's into a new file.
            let source = step.is("openssl ssh-keygen").then(|| program.into());
            Template(FileEffect { source, ..write.0 })
                .on_all(step, args.values(option).filter(|file| *file != "-"))
        }
    })
}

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
    let template =
        Template::new(Access::Write).writing(written(redirect.text.as_ref(), redirect.append));
    Template(FileEffect { source, ..template.0 })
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
    let is_suffix = |word: &&Word| {
        let is_script_first = program == "sed" && !args.has("-e --expression -f --file");
        *word == "" || (is_script_first && word.as_str().starts_with('.'))
    };
    let mut operands = args.operands.iter().copied().skip_while(is_suffix);
    let script = args.value("-e --expression -f --file").or_else(|| operands.next())?;
    let edit =
        substitution(script.as_str()).filter(|_| args.values("-e --expression").count() <= 1);
    Some(
        Template::new(Access::Write)
            .writing(edit)
            .on_all(step, operands.skip(usize::from(program == "sd"))),
    )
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

fn transfer(step: Step, program: &str) -> Option<Vec<FileEffect>> {
    let args = step.command.options(match program {
        "rsync" => "-e --rsh --exclude --include --exclude-from --files-from -f --filter --delete!",
        "ditto" => "--arch --bom --zlibCompressionLevel",
        "scp" => "-i -P -o -F -J",
        _ => "-t --target-directory -S --suffix -m --mode -o --owner -g --group",
    });
    if program == "rsync" && args.has("-n --dry-run --list-only") {
        return None;
    }
    let into = args.value("--target-directory").or(args.value("-t"));
    let (target, sources) = match into {
        Some(folder) => (folder, &args.operands[..]),
        None => args.operands.split_last().map(|(last, others)| (*last, others))?,
    };
    let is_remote = |word: &Word| {
        step.is("rsync scp") && word.as_str().split('/').next().is_some_and(|it| it.contains(':'))
    };
    if is_remote(target) {
        return None;
    }
    let is_folder =
        step.path(target).is_some_and(|path| step.facts.kind(&path) == Some(FileKind::Folder));
    let is_folder = (is_folder || into.is_some() || target.as_str().ends_with('/'))
        && !args.has(if program == "ln" { "-T -n" } else { "-T" });
    let mirrors = step
        .command
        .args
        .iter()
        .any(|word| word == "--del" || word.as_str().starts_with("--delete"));
    let moves = program == "mv" || args.has("--remove-source-files");
    let mut effects = Vec::new();
    for word in sources {
        let template =
            Template::new(if moves { Access::Move } else { Access::Read }).recursive(true);
        let has_slash = word.as_str().ends_with('/');
        let only_contents = word.as_str().ends_with("/.") || (program == "rsync" && has_slash);
        // For `cp -R tpl/ notes`, GNU's cp makes `notes/tpl`, and BSD's fills `notes` itself.
        let may_be_contents = step.is("cp") && has_slash && args.has("-R -r -a");
        if is_folder && word.before_output().is_some() && !spares_existing(program, &args) {
            // The files that a listing brings may have any name.
            let name = word.as_str().rsplit('/').next().unwrap_or_default();
            let to = target.with_text(format!("{}/{name}", target.as_str()));
            effects.extend(Template::new(Access::Write).at(step, &step.cwd().join(&to)));
        }
        for from in template.on(step, word) {
            let name = Word::new(from.named.file_name().unwrap_or_default().to_string_lossy());
            let only_contents = only_contents
                || (program == "ditto" && step.facts.kind(&from.path) == Some(FileKind::Folder));
            let to = if is_folder && !only_contents { target.join(&name) } else { target.clone() };
            if program == "rsync" && mirrors && !from.is_pattern {
                effects.extend(mirrored(&args, &to, only_contents).on(step, &to));
            }
            // In a loop over a glob, `mv "$f.tmp" "$f"` has a source that does not exist yet.
            if !from.is_pattern || (target.is_glob() && !is_folder) {
                let spares_existing = spares_existing(program, &args);
                let write = FileEffect {
                    source: Some(from.path.clone()),
                    spares_existing,
                    ..Template::new(Access::Write).0
                };
                let places = [Some(&to), (may_be_contents && is_folder).then_some(target)];
                effects.extend(Template(write).on_all(step, places.into_iter().flatten()));
            }
            effects.extend(moves.then_some(from));
        }
    }
    Some(effects)
}

/// What `rsync --delete` may remove in `target`: all but what it is told to leave out.
fn mirrored(args: &Args, target: &Word, is_top: bool) -> Template {
    let delete = Template::new(Access::Delete);
    let mut tests = vec!["-mindepth".to_owned(), "1".into()];
    for pattern in args.values("--exclude").map(|pattern| pattern.as_str().trim_end_matches('/')) {
        let (test, glob) = match pattern.strip_prefix('/') {
            Some(_) if !is_top => continue,
            Some(inside) => {
                ("-path", format!("{}/{inside}", target.as_str().trim_end_matches('/')))
            }
            None if pattern.contains('/') => ("-path", format!("*/{pattern}")),
            None => ("-name", pattern.to_owned()),
        };
        tests.extend([test.into(), glob, "-prune".into(), "-o".into()]);
    }
    if !args.has("--exclude") || args.has("--delete-excluded --include -f --filter") {
        return delete.recursive(true);
    }
    let tests: Vec<Word> = tests.into_iter().chain(["-delete".into()]).map(Word::new).collect();
    delete.searching(Find::parse(target, &tests))
}

fn spares_existing(program: &str, args: &Args) -> bool {
    match program {
        "ln" => !args.has("-f --force"),
        _ => {
            args.has("-n --no-clobber --ignore-existing")
                || args.value("--update").is_some_and(|it| it == "none")
        }
    }
}

/// Packing files counts as copying them into the archive.
fn archive(step: Step, program: &str) -> Option<Vec<FileEffect>> {
    let is_zip = program == "zip";
    let args = step.command.options(if is_zip { "-x?" } else { "-f --file -C --exclude" });
    // `tar czf FILE` has its options in a first word with no dash.
    let first = step.command.args.first()?.as_str();
    let letters = if is_zip || first.starts_with('-') { "" } else { first };
    let operands = args.operands.get(usize::from(!letters.is_empty())..)?;
    let (file, sources) = match args.value("-f --file") {
        Some(file) => (file, operands),
        None if is_zip || letters.contains('f') => {
            operands.split_first().map(|(first, others)| (*first, others))?
        }
        None => return None,
    };
    let pack = |source: &Word| {
        let source = step.path(source).filter(|path| path != Path::new("/"));
        Template(FileEffect { source, ..Template::new(Access::Write).0 }).on(step, file)
    };
    let creates = is_zip || letters.contains('c') || args.has("-c --create");
    creates.then(|| sources.iter().copied().flat_map(pack).collect())
}
