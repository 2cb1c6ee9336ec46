//! The programs that copy, move, link or pack files.

use std::path::Path;

use harnesskit_shell::{Args, Word};

use super::effect::{Access, FileEffect};
use super::find::Find;
use super::resolve::Template;
use crate::facts::FileKind;
use crate::line::Step;

/// The effects of `cp`, `mv`, `rsync` and their kin. `None` if nothing lands on this machine.
pub(super) fn copy_or_move(step: Step, program: &str) -> Option<Vec<FileEffect>> {
    let args = step.command.options(match program {
        "rsync" => "-e --rsh --exclude --include --exclude-from --files-from -f --filter --delete!",
        "ditto" => "--arch --bom --zlibCompressionLevel",
        "scp" => "-i -P -o -F -J",
        _ => "-t --target-directory -S --suffix -m --mode -o --owner -g --group",
    });
    if program == "rsync" && args.has("-n --dry-run --list-only") {
        return None;
    }
    let target_option = args.value("--target-directory").or(args.value("-t"));
    let (target, sources) = match target_option {
        Some(folder) => (folder, &args.operands[..]),
        None => args.operands.split_last().map(|(last, others)| (*last, others))?,
    };
    if step.is("rsync scp") && names_host(target) {
        return None;
    }
    let is_folder =
        step.path(target).is_some_and(|path| step.facts.kind(&path) == Some(FileKind::Folder))
            || target_option.is_some()
            || target.as_str().ends_with('/');
    let is_into_folder = is_folder && !args.has(if program == "ln" { "-T -n" } else { "-T" });
    let transfer = Transfer { step, program, args: &args, target, is_into_folder };
    Some(sources.iter().flat_map(|source| transfer.effects(source)).collect())
}

/// As `web1:/srv` does.
fn names_host(word: &Word) -> bool {
    word.as_str().split('/').next().is_some_and(|start| start.contains(':'))
}

struct Transfer<'a> {
    step: Step<'a>,
    program: &'a str,
    args: &'a Args<'a>,
    target: &'a Word,
    /// The sources go into the target under their own names, and do not replace it.
    is_into_folder: bool,
}

impl Transfer<'_> {
    /// What happens to one source operand, and to the places where it lands.
    fn effects(&self, source: &Word) -> Vec<FileEffect> {
        let Self { step, program, args, target, is_into_folder } = *self;
        let moves = program == "mv" || args.has("--remove-source-files");
        let has_slash = source.as_str().ends_with('/');
        let names_contents = source.as_str().ends_with("/.") || (program == "rsync" && has_slash);
        // For `cp -R tpl/ notes`, GNU's cp makes `notes/tpl`, and BSD's fills `notes` itself.
        let may_fill_target = is_into_folder && step.is("cp") && has_slash && args.has("-R -r -a");

        let mut effects = Vec::new();
        if is_into_folder && source.before_output().is_some() && !self.spares_existing() {
            // The files that a listing brings may have any name.
            let name = source.as_str().rsplit('/').next().unwrap_or_default();
            let to = target.with_text(format!("{}/{name}", target.as_str()));
            effects.extend(Template::new(Access::Write).at(step, &step.cwd().join(&to)));
        }
        let access = if moves { Access::Move } else { Access::Read };
        for from in Template::new(access).recursive(true).on(step, source) {
            let name = Word::new(from.named.file_name().unwrap_or_default().to_string_lossy());
            let only_contents = names_contents
                || (program == "ditto" && step.facts.kind(&from.path) == Some(FileKind::Folder));
            let to =
                if is_into_folder && !only_contents { target.join(&name) } else { target.clone() };
            if self.mirrors() && !from.is_pattern {
                effects.extend(mirror_deletion(args, &to, only_contents).on(step, &to));
            }
            // In a loop over a glob, `mv "$f.tmp" "$f"` has a source that does not exist yet.
            if !from.is_pattern || (target.is_glob() && !is_into_folder) {
                let write = Template::new(Access::Write)
                    .copying(Some(from.path.clone()))
                    .sparing_existing(self.spares_existing());
                effects.extend(write.on(step, &to));
                if may_fill_target {
                    effects.extend(write.on(step, target));
                }
            }
            if moves {
                effects.push(from);
            }
        }
        effects
    }

    /// Whether it deletes from the target what the source lacks.
    fn mirrors(&self) -> bool {
        let deletes = |word: &Word| word == "--del" || word.as_str().starts_with("--delete");
        self.program == "rsync" && self.step.command.args.iter().any(deletes)
    }

    fn spares_existing(&self) -> bool {
        if self.program == "ln" {
            return !self.args.has("-f --force");
        }
        self.args.has("-n --no-clobber --ignore-existing")
            || self.args.value("--update").is_some_and(|mode| mode == "none")
    }
}

/// What `rsync --delete` may remove in `target`: all but what it is told to leave out.
///
/// `is_top` says that `target` is the top of the transfer, where a pattern with a leading `/` starts.
fn mirror_deletion(args: &Args, target: &Word, is_top: bool) -> Template {
    let delete = Template::new(Access::Delete);
    if !args.has("--exclude") || args.has("--delete-excluded --include -f --filter") {
        return delete.recursive(true);
    }
    let mut tests = vec![Word::new("-mindepth"), Word::new("1")];
    for pattern in args.values("--exclude").map(|pattern| pattern.as_str().trim_end_matches('/')) {
        let (test, glob) = match pattern.strip_prefix('/') {
            Some(_) if !is_top => continue,
            Some(inside) => {
                ("-path", format!("{}/{inside}", target.as_str().trim_end_matches('/')))
            }
            None if pattern.contains('/') => ("-path", format!("*/{pattern}")),
            None => ("-name", pattern.to_owned()),
        };
        tests.extend([test, &glob, "-prune", "-o"].map(Word::new));
    }
    tests.push(Word::new("-delete"));
    delete.searching(Find::parse(target, &tests))
}

/// Packing files with `tar` or `zip` counts as copying them into the archive.
pub(super) fn pack(step: Step, program: &str) -> Option<Vec<FileEffect>> {
    let is_zip = program == "zip";
    let args = step.command.options(if is_zip { "-x?" } else { "-f --file -C --exclude" });
    // `tar czf FILE` has its options in a first word with no dash.
    let first = step.command.args.first()?.as_str();
    let letters = if is_zip || first.starts_with('-') { "" } else { first };
    let creates = is_zip || letters.contains('c') || args.has("-c --create");
    if !creates {
        return None;
    }
    let operands = args.operands.get(usize::from(!letters.is_empty())..)?;
    let (archive, sources) = match args.value("-f --file") {
        Some(file) => (file, operands),
        None if is_zip || letters.contains('f') => {
            operands.split_first().map(|(first, others)| (*first, others))?
        }
        None => return None,
    };
    let mut effects = Vec::new();
    for source in sources {
        let source = step.path(source).filter(|path| path != Path::new("/"));
        effects.extend(Template::new(Access::Write).copying(source).on(step, archive));
    }
    Some(effects)
}
