//! Programs that run another command, as data. To teach the guard one more, add a row.

use crate::Place;

/// How the words after a wrapper's own options become a command.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Takes {
    /// They are the command.
    Words,
    /// They are joined and read by a shell.
    Text,
    /// The first is a package, perhaps with a scope or a version.
    Package,
    /// The command starts after `--`, `-c` or `--command`.
    AfterMark,
    /// Only one of its `code` options gives it a command.
    Nothing,
}

/// Lists of names have spaces between them.
pub(crate) struct Wrapper {
    pub(crate) programs: &'static str,
    /// Each form of its subcommand, with `|` between them.
    pub(crate) subcommands: &'static str,
    /// Its options that take a value.
    pub(crate) valued: &'static str,
    /// The letters of its short options that take none. An option in neither list is read both ways.
    pub(crate) flags: &'static str,
    /// Operands before the command: a duration, a host, a container.
    pub(crate) operands: usize,
    pub(crate) takes: Takes,
    /// Options whose value is shell text.
    pub(crate) code: &'static str,
    /// Options whose value is the working directory.
    pub(crate) chdir: &'static str,
    /// Options and first words with which it runs no command of that name.
    pub(crate) unless: &'static str,
    pub(crate) place: Option<Place>,
    /// It can succeed although the command fails or never runs.
    pub(crate) hides_status: bool,
    /// Options with which it does not wait for the command.
    pub(crate) detach: &'static str,
}

const fn wrapper(
    programs: &'static str,
    subcommands: &'static str,
    valued: &'static str,
) -> Wrapper {
    Wrapper {
        programs,
        subcommands,
        valued,
        flags: "",
        operands: 0,
        takes: Takes::Words,
        code: "",
        chdir: "",
        unless: "",
        place: None,
        hides_status: false,
        detach: "",
    }
}

impl Wrapper {
    const fn after(self, operands: usize) -> Self {
        Self { operands, ..self }
    }
    const fn flags(self, flags: &'static str) -> Self {
        Self { flags, ..self }
    }
    const fn takes(self, takes: Takes) -> Self {
        Self { takes, ..self }
    }
    const fn code(self, code: &'static str) -> Self {
        Self { code, ..self }
    }
    const fn chdir(self, chdir: &'static str) -> Self {
        Self { chdir, ..self }
    }
    const fn unless(self, unless: &'static str) -> Self {
        Self { unless, ..self }
    }
    const fn hides_status(self) -> Self {
        Self { hides_status: true, ..self }
    }
    const fn detach(self, detach: &'static str) -> Self {
        Self { detach, ..self }
    }
    const fn place(self, place: Place) -> Self {
        Self { place: Some(place), ..self }
    }
}

const CONTAINERS: &str = "docker podman nerdctl docker-compose podman-compose";
const CONTAINER_OPTIONS: &str = "-e --env --env-file -u --user -w --workdir -v --volume -p \
    --publish -f --file -H --host -c --context --name --network --net --mount --entrypoint \
    --platform --profile --project-name --project-directory --index -l --label -m --memory --cpus \
    --add-host --link --volumes-from --cap-add --gpus --pull --device -h --hostname --restart";
const NODE_OPTIONS: &str = "-p --package -c --call -C --dir --cwd --prefix -F --filter --workspace \
    --registry";
const UV_OPTIONS: &str = "--with --from -p --python --directory --project --package --extra \
    --group --env-file --index --with-requirements --spec";
/// A package manager's own commands that share a name with a program that the rules know.
const NODE_OWN: &str = "rm remove unlink link install patch publish pack test init create env exec \
    run dlx x why info ls list config version npm";

/// Whether the program can run the command that follows it on this machine.
pub fn is_launcher(program: &str) -> bool {
    launchers(program).any(|row| row.place.is_none())
}

/// One way in which a program runs the words that follow.
pub struct LaunchForm {
    /// Empty if it needs none.
    pub subcommand: &'static str,
    /// Whether a host, a container or a setting stands in between.
    pub takes_operand: bool,
}

/// Each way in which `program` runs the words that follow.
pub fn launches(program: &str) -> impl Iterator<Item = LaunchForm> {
    launchers(program).flat_map(|row| {
        let takes_operand = row.operands > 0;
        row.subcommands.split('|').map(move |subcommand| LaunchForm { subcommand, takes_operand })
    })
}

/// The rows in which `program` always runs the words that follow. A package manager that first
/// looks for a script of that name does not.
fn launchers(program: &str) -> impl Iterator<Item = &'static Wrapper> {
    let rows = WRAPPERS.iter().filter(move |row| crate::listed(row.programs, program));
    rows.filter(|row| row.takes != Takes::Nothing && !row.hides_status && row.unless != NODE_OWN)
}

#[rustfmt::skip]
pub(crate) static WRAPPERS: &[Wrapper] = {
    use Place::{Remote, Throwaway};
    use Takes::{AfterMark, Nothing, Package, Text};
    &[
    // The shell's and the system's.
    wrapper("env", "", "-u --unset -C --chdir -S --split-string -P").flags("i0v").code("-S --split-string").chdir("-C --chdir"),
    wrapper("command", "", "").flags("pvV").unless("-v -V"),
    wrapper("builtin nohup busybox toybox noglob nocorrect chronic unbuffer", "", ""),
    wrapper("rtk", "proxy|run|err|test|summary|", "-c --command").flags("uv").code("-c --command"),
    wrapper("xcrun", "", "--sdk -sdk --toolchain -toolchain").flags("lnrv").unless("-f --find --show-sdk-path"),
    wrapper("setsid", "", "").hides_status(),
    wrapper("exec", "", "-a"),
    wrapper("time gtime", "", "-f --format -o --output").flags("plv"),
    wrapper("timeout gtimeout", "", "-s --signal -k --kill-after").after(1),
    wrapper("nice ionice", "", "-n --adjustment -c --class"),
    wrapper("stdbuf gstdbuf", "", "-i -o -e"),
    wrapper("caffeinate", "", "-t -w").flags("dimsu"),
    wrapper("taskset chrt faketime", "", "").after(1),
    wrapper("arch proxychains proxychains4 torsocks fakeroot valgrind", "", ""),
    wrapper("strace ltrace", "", "-e -o -p -s"),
    wrapper("xvfb-run", "", "-s --server-args -n").flags("a"),
    wrapper("systemd-run", "", "-u --unit -p --property").hides_status(),
    wrapper("flock", "", "-w --timeout -E -c --command").after(1).code("-c --command"),
    wrapper("watch", "", "-n --interval").takes(Text).hides_status(),
    wrapper("script", "", "-c --command").after(1).code("-c --command").hides_status(),
    wrapper("sshpass", "", "-p -f -d"),
    wrapper("tmux", "new|new-session|new-window|split-window", "-s -n -t -c -L -S").takes(Text).chdir("-c").hides_status(),
    wrapper("sudo doas run0 pkexec", "", "-u --user -g --group -h -p -C -D --chdir -r -t -T -U").flags("AbEHiknPSs").chdir("-D --chdir").detach("-b --background"),
    wrapper("su runuser", "", "-c --command -s --shell -u").takes(Nothing).code("-c --command"),
    wrapper("git", "submodule foreach", "-C -c").takes(Text).chdir("-C").hides_status(),
    wrapper("git", "bisect run", "-C -c").chdir("-C").hides_status(),
    wrapper("harnesskit", "bisect", "--good").flags("y").hides_status(),

    // Package runners and environments.
    wrapper("npx pnpx bunx corepack", "", NODE_OPTIONS).flags("yq").takes(Package).code("-c --call"),
    wrapper("npm pnpm yarn bun", "exec|dlx|x", NODE_OPTIONS).flags("yqrs").takes(Package).code("-c --call").chdir("-C --dir --cwd"),
    wrapper("yarn", "workspace", NODE_OPTIONS).after(1).unless(NODE_OWN),
    wrapper("pnpm yarn bun", "run|", NODE_OPTIONS).flags("rsw").chdir("-C --dir --cwd").unless(NODE_OWN),
    wrapper("cross-env", "", ""),
    wrapper("dotenv dotenvx env-cmd", "run|", "-e -f --file -v"),
    wrapper("uvx", "", UV_OPTIONS).takes(Package),
    wrapper("uv pipx", "tool run|run", UV_OPTIONS).flags("qvms").takes(Package).chdir("--directory"),
    wrapper("poetry pipenv pdm hatch rye pixi devbox", "run", "-C --directory -e --environment").chdir("-C --directory"),
    wrapper("conda mamba micromamba", "run", "-n --name -p --prefix --cwd").chdir("--cwd"),
    wrapper("bundle bundler rbenv pyenv nodenv asdf composer fnm", "exec", ""),
    wrapper("direnv nvm", "exec", "").after(1),
    wrapper("rustup", "run", "").after(1),
    wrapper("volta", "run", "--node --npm --yarn"),
    wrapper("mise aws-vault chamber", "exec|x", "").takes(AfterMark),
    wrapper("op doppler infisical", "run", "").takes(AfterMark),
    wrapper("railway", "run", "-s --service -e --environment"),
    wrapper("vercel", "env run", "-e --environment").takes(AfterMark),
    wrapper("netlify ntl", "dev:exec", "--context"),
    wrapper("sops", "exec-env", "").after(1).takes(Text),
    wrapper("saml2aws teller", "exec|run", "").takes(AfterMark),
    wrapper("envchain", "", "").after(1),
    wrapper("devenv", "shell", ""),
    wrapper("nix", "develop|shell", "").takes(AfterMark),
    wrapper("nix-shell", "", "--run --command").takes(Nothing).code("--run --command"),

    // Other machines and containers.
    wrapper("ssh autossh", "", "-b -B -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w").flags("46AaCfGgKkMNnqsTtVvXxYy").after(1).takes(Text).place(Remote).detach("-f"),
    wrapper(CONTAINERS, "exec|container exec|compose exec|compose run", CONTAINER_OPTIONS).flags("itdT").after(1).chdir("-w --workdir").place(Remote).detach("-d --detach"),
    wrapper(CONTAINERS, "run|container run", CONTAINER_OPTIONS).flags("itdP").after(1).place(Throwaway).detach("-d --detach"),
    wrapper("kubectl oc", "exec|rsh", "-n --namespace -c --container --context --kubeconfig").flags("itq").after(1).place(Remote),
    wrapper("lxc incus multipass", "exec", "").after(1).place(Remote),
    wrapper("heroku", "run", "-a --app -r --remote").takes(Text).place(Remote),
    wrapper("fly flyctl", "ssh console", "-C --command -a --app").takes(Nothing).code("-C --command").place(Remote),
    wrapper("vagrant", "ssh", "-c --command").takes(Nothing).code("-c --command").place(Remote),
    wrapper("gcloud", "compute ssh", "--command --zone --project").takes(Nothing).code("--command").place(Remote),
    wrapper("adb", "shell|exec-out", "-s -t -H -P").flags("de").takes(Text).place(Remote),
    wrapper("chroot", "", "").after(1).place(Remote),
    wrapper("wsl", "", "-d --distribution -u --user").place(Remote),
    ]
};
