//! The guard judges the command that will run.

use serde_json::json;

use crate::support::World;

#[test]
fn the_users_aliases_are_expanded() {
    let world = World::configured(json!({}));
    world.write_all(&[
        ("../../.zshrc", "plugins=(\n  git\n)\n[ -f ~/.aliases ] && source ~/.aliases\nalias gpf='git push --force'\n# alias up='sudo up'\n"),
        ("../../.aliases", "alias g=git loop='loop -x'\r\nalias ship=\"g push -f\" # mine\r\n"),
        ("../../.oh-my-zsh/plugins/git/git.plugin.zsh", "alias gp='git push'\n"),
    ]);
    for line in ["gpf", "ls && gpf origin main", "g push --force", "ship", "gp -f"] {
        assert_eq!(world.guard(line).says("git_push_force").verdict(), "BLOCK", "{line}");
    }
    for line in ["g status", "echo gpf", "sh -c gpf", "./gpf", "up", "loop"] {
        world.guard(line).is_silent();
    }
}

#[test]
fn aliases_are_found_however_their_file_is_sourced() {
    for (start_up, file) in [
        ("for f in ~/.zsh/*.zsh; do source \"$f\"; done", ".zsh/git.zsh"),
        ("export DOTS=$HOME/dots\nsource $DOTS/git", "dots/git"),
        ("source \"${XDG_CONFIG_HOME:-$HOME/.config}/git.sh\"", ".config/git.sh"),
        ("for file in ~/.{path,mine}; do\n  [ -r \"$file\" ] && . \"$file\"\ndone", ".mine"),
        ("source $ZSH/oh-my-zsh.sh", ".oh-my-zsh/custom/git.zsh"),
    ] {
        let world = World::configured(json!({}));
        world.write("../../.zshrc", start_up);
        world.write(&format!("../../{file}"), "alias gpf=\"git push \\\n  --force\"\n");
        assert_eq!(world.guard("gpf").verdict(), "BLOCK", "{start_up}");
    }
}

#[test]
fn launchers_are_followed() {
    let world = World::configured(json!({}));
    let wipe = "dropdb shop";
    world.write("package.json", json!({"scripts": {"wipe": wipe, "db:drop": wipe}}).to_string());
    for (line, rule) in [
        ("node --run wipe", "database_destroy"),
        ("pn wipe", "database_destroy"),
        ("pnpm run \"/^db:.*/\"", "database_destroy"),
        ("pnpm run '/^(lint|wipe)$/'", "database_destroy"),
        ("xcrun git push --force", "git_push_force"),
        ("osascript -e 'do shell script \"git push --force\"'", "git_push_force"),
        ("rtk proxy git push --force", "git_push_force"),
        ("rtk git push --force", "git_push_force"),
    ] {
        world.guard(line).says(rule);
    }
    for line in ["pnpm run '/^lint/'", "xcrun --find git", "rm -rf ~/Library/pnpm/store"] {
        world.guard(line).is_silent();
    }
}

#[test]
fn what_no_undo_repairs_is_asked_about() {
    let world = World::configured(json!({}));
    for line in [
        "gh pr merge --admin",
        "docker rm workbench",
        "security delete-keychain login.keychain-db",
        "xcrun simctl erase all",
        "kubectl delete namespace help",
    ] {
        assert_eq!(world.guard(line).verdict(), "ASK", "{line}");
    }
}
