//! How the programs get onto a machine, and what is left when they go.

use std::path::Path;

use serde_json::json;

use crate::support::{World, bash, checkout, run};

const INSTALLED: &str = "../../.local/share/harnesskit/bin";
const NAMES: &str = "guardrails session-start session-log session-end post-edit-lint post-edit-typecheck pre-commit-test harnesskit";

/// Makes a `folder` of programs that only say how they were called.
fn stand_ins(world: &World, folder: &str) {
    for name in NAMES.split(' ') {
        world.script(&format!("{folder}/{name}"), "echo \"stand-in $*\"");
    }
}

/// The script as a release of version 9.9.9 has it, in `../download`.
fn script(world: &World, registries: &str) {
    let text = std::fs::read_to_string(checkout().join("install.sh")).unwrap();
    let text = text.replace("\nversion=\"\"", "\nversion=9.9.9");
    world.write(
        "../download/install.sh",
        text.replace("registries=no", &format!("registries={registries}")),
    );
}

#[test]
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
fn the_script_installs_only_an_archive_that_matches_its_checksum() {
    let world = World::with(&[]);
    let name = "harnesskit-9.9.9-x86_64-unknown-linux-gnu";
    script(&world, "no");
    stand_ins(&world, &format!("../download/{name}"));
    world.shell(&format!("cd ../download && tar -czf {name}.tar.gz {name} && sha256sum *.gz > SHA256SUMS && cp *.gz good && echo >> {name}.tar.gz")).ok();
    assert_eq!(
        world.shell("sh ../download/install.sh init 2>&1").says("does not match its checksum").code,
        1
    );
    assert!(!world.has(INSTALLED));

    world.shell(&format!("mv ../download/good ../download/{name}.tar.gz")).ok();
    for _ in 0..2 {
        world
            .shell("sh ../download/install.sh init --preset 'a b'")
            .ok()
            .says("stand-in init --preset a b");
    }
    world.shell("~/.local/bin/harnesskit doctor").says("stand-in doctor");
    assert_eq!(world.shell("ls ~/.local/share/harnesskit").out, "bin\n");
}

#[test]
fn the_script_asks_no_registry_until_the_packages_are_published() {
    let mut world = World::with(&[]);
    stand_ins(&world, "../programs");
    world.script("../path/npm", "echo \"$*\" >> ~/asked; exit 1");
    world.script(
        "../path/uv",
        "echo \"$*\" >> ~/asked; mkdir \"$7\" && cp -R ../programs \"$7/bin\"",
    );
    world.path = format!("{}:{}", world.root.join("../path").display(), world.path);
    script(&world, "no");
    assert_eq!(
        world.shell("sh ../download/install.sh 2>&1").says("no release for this machine").code,
        1
    );
    assert!(!world.home.join("asked").exists());
    script(&world, "yes");
    world.shell("sh ../download/install.sh").ok().says("Installed");
    world.shell("cat ~/asked").says(" harnesskit@9.9.9").says(" harnesskit-hooks==9.9.9");
}

/// Runs `init` from copies of the binaries in a lasting `bin` folder, and says whether it has linked the guard.
fn is_linked_from(prepare: impl Fn(&Path)) -> bool {
    let world = World::with(&[]);
    let folder = world.home.join("tool/bin");
    std::fs::create_dir_all(&folder).unwrap();
    let mut copy = world.command("cp");
    run(copy.args(NAMES.split(' ').map(|name| world.bin.join(name))).arg(&folder), b"").ok();
    prepare(&folder);
    world.shell("mkdir ~/tmp && TMPDIR=~/tmp ~/tool/bin/harnesskit init").ok();
    world.root.join(INSTALLED).join("guardrails").is_symlink()
}

#[test]
fn binaries_that_may_vanish_or_would_not_start_are_copied() {
    assert!(is_linked_from(|_| {}));
    assert!(!is_linked_from(|bin| std::fs::write(bin.join("../pyvenv.cfg"), "").unwrap()));

    let mark = if cfg!(target_os = "macos") {
        "com.apple.quarantine"
    } else {
        "user.com.apple.quarantine"
    };
    let quarantine =
        |file: &Path| rustix::fs::setxattr(file, mark, b"0083;", rustix::fs::XattrFlags::empty());
    // Some file systems keep no such marks.
    if quarantine(&World::bare().home).is_ok() {
        assert!(!is_linked_from(|bin| quarantine(&bin.join("guardrails")).unwrap()));
    }
}

#[test]
fn uninstall_names_the_copies_that_stay_and_erases_them_on_request() {
    let world = World::with(&[(".gitignore", ".env\n")]);
    world.cli("init").ok();
    world.write(".env", "KEY=mine\n");
    world.guard("sh tidy");
    world.hook("session-log", &bash("sh tidy"));
    world.wait_for_background();
    let store = world.store();

    world.cli("uninstall --yes").ok().says("such as `.env` too, stay").says("--erase-copies");
    assert_eq!(world.cli("uninstall --yes --json").json()["copies"][0]["path"], json!(store));
    assert_eq!(world.cli("uninstall --erase-copies").says("--yes").code, 1);
    assert!(store.exists());
    world.cli("uninstall --erase-copies --yes").ok().never_says("stay on this machine");
    assert!(!store.exists() && world.has(".harnesskit/config.json") && world.has(".env"));
}
