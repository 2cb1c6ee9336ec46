//! Commands that overwrite a disk or a volume.

use harnesskit_base::files::spelling;
use harnesskit_effects::Access;
use harnesskit_effects::command_pattern::{self, Table};
use harnesskit_effects::line::Step;
use harnesskit_project::config::Action;
use harnesskit_shell::{Command, Word, listed};

use super::rule::{Basis, Hit, Rule, hit, hit_with_advice};

pub(super) const RULE: Rule = Rule {
    id: "disk_destroy",
    actions: [Action::Block, Action::Block, Action::Block],
    basis: Basis::Call,
    is_beyond_undo: true,
    covers: "Any tool or redirect that overwrites, formats, erases or repartitions a device or a \
        volume, and deleting Time Machine's backups or snapshots.",
    passes: "The same tools on image files, listing partitions, and devices such as `/dev/null`.",
    instead: "Work on an image file, or ask the user to check the device and run it.",
    catches: &[
        "cp image.iso /dev/disk2",
        "shred -n1 /dev/nvme0n1",
        "mkswap \"$DEVICE\"",
        "sgdisk --zap-all /dev/sdb",
        "parted -s /dev/sdb mklabel gpt",
        "cryptsetup luksFormat /dev/sdb1",
        "lvremove -f data/home",
        "zfs destroy -r tank/db",
        "diskutil eraseDisk APFS Empty disk2",
        "PS> Format-Volume -DriveLetter D",
        "diskutil APFS deletevolume disk3s1",
        "tmutil deletelocalsnapshots /",
        "tmutil thinlocalsnapshots / 999999999999 4",
        "tmutil delete -d /Volumes/Backup -t 2025-01-01-120000",
    ],
    ignores: &[
        "fdisk -l /dev/sda",
        "parted /dev/sda print",
        "wipefs /dev/sdb",
        "sfdisk disk.img",
        "dd if=/dev/sda of=backup.img",
        "echo ping > /dev/tcp/localhost/80",
        "diskutil list",
        "PS> Get-Volume",
        "tmutil listlocalsnapshots /",
    ],
    check,
};

/// Harmful when they are pointed at a device.
static ON_DEVICE: &Table = &[
    (
        "mkfs mke2fs mkswap mkdosfs mkntfs mkexfatfs newfs blkdiscard cfdisk pvcreate nwipe scrub",
        &["!-n|-N"],
    ),
    ("fdisk gdisk sfdisk", &["!-l|--list*|-d|--dump|-J|--json|-s|-V|--verify|-n|--no-act"]),
    ("sgdisk", &["-Z|-z|-o|-d|-n|-g|-R|--zap*|--clear|--delete|--new|--load-backup"]),
    ("parted", &[".. mklabel|mktable|mkpart|rm|resizepart"]),
    ("wipefs", &["-a|--all|-o|--offset !-n|--no-act"]),
    ("badblocks", &["-w"]),
    ("cryptsetup", &["luksFormat|erase|luksErase|reencrypt|luksKillSlot"]),
    ("mdadm", &["-C|--create|--zero-superblock"]),
    ("nvme", &["format|sanitize|delete-ns|write-zeroes"]),
    ("hdparm", &["--security-erase*|--trim-sector-ranges|--write-sector"]),
    ("gpt gpart", &["destroy|create|remove|delete"]),
];
/// They name volumes in their own ways.
static ALWAYS: &Table = &[
    ("lvremove vgremove pvremove lvreduce", &["!-t|--test"]),
    ("lvm", &["lvremove|vgremove|pvremove|lvreduce"]),
    ("zfs", &["destroy !-n"]),
    ("zpool", &["destroy|create|labelclear !-n"]),
    ("btrfs", &["sub* del*"]),
    ("asr", &["restore --erase"]),
];
/// In lower case, since diskutil takes its verbs in any.
static DISKUTIL: &Table = &[(
    "diskutil",
    &[
        "erase*|zerodisk|randomdisk|secureerase|partitiondisk|reformat|splitpartition|mergepartitions",
        "apfs|ap|corestorage|cs|appleraid|ar delete*|erase*",
    ],
)];
static BACKUPS: &Table = &[("tmutil", &["delete|deletelocalsnapshots|thinlocalsnapshots"])];
const HARMLESS_DEVICES: &str =
    "null zero full random urandom stdin stdout stderr console kmsg fd pts shm tcp udp";

fn check(step: Step) -> Option<Hit<'static>> {
    let command = step.command;
    if command_pattern::any(BACKUPS, command) {
        return hit_with_advice(
            "would delete Time Machine's backups or snapshots",
            "Free space in the project or in caches, or ask the user to run it.",
        );
    }
    if writes_to_device(step)
        || formats_device(command)
        || copies_onto_device(step)
        || command_pattern::any(ALWAYS, command)
        || (step.is("diskutil") && command_pattern::any(DISKUTIL, &in_lower_case(command)))
    {
        return hit("would destroy the data on a disk or a volume");
    }
    None
}

fn writes_to_device(step: Step) -> bool {
    step.effects().iter().any(|effect| {
        (effect.access == Access::Write || step.is("shred"))
            && is_device(&spelling::for_shell(&effect.path))
    })
}

fn formats_device(command: &Command) -> bool {
    let makes_file_system =
        ["mkfs.", "newfs_"].iter().any(|start| command.program.starts_with(start))
            && !command.options("").has("--help");
    if !makes_file_system && !command_pattern::any(ON_DEVICE, command) {
        return false;
    }
    command.args.iter().any(|word| is_device(word.as_str()))
        || command.args.last().is_some_and(Word::starts_unknown)
}

fn copies_onto_device(step: Step) -> bool {
    if !step.is("ddrescue dcfldd bmaptool") {
        return false;
    }
    // The target is the last word, unless a file such as `rescue.map` follows it.
    let target = step.command.args.iter().rev().take(2).find(|word| !word.as_str().contains('.'));
    target.is_some_and(|word| is_device(word.as_str().trim_start_matches("of=")))
}

fn in_lower_case(command: &Command) -> Command {
    let mut lower = command.clone();
    for word in &mut lower.args {
        *word = word.with_text(word.as_str().to_lowercase());
    }
    lower
}

fn is_device(path: &str) -> bool {
    let name = path.strip_prefix("/dev/").and_then(|rest| rest.split('/').next());
    name.is_some_and(|name| {
        !listed(HARMLESS_DEVICES, name) && !name.starts_with("tty") && !name.starts_with("cu.")
    })
}
