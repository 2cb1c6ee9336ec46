//! What is found in each kind of file, and what ordinary projects get away with.

use harnesskit_hook::Call;
use harnesskit_project::config::{Action, Config};
use harnesskit_shell::Start;

use crate::fake::{ENVIRONMENT, FakeFacts, ROOT};
use crate::guard::Guard;

/// Each line has to pass, or to be asked about for what stands at the `file:line` beside it.
#[track_caller]
fn check(files: &[(&str, &str)], cases: &[(&str, &str)]) {
    let mut facts = FakeFacts::new();
    for (path, text) in files {
        facts.file(path, text);
    }
    let config = Config::of_text(r#"{"preset": "beginner"}"#).unwrap();
    let start = Start::new(ROOT.into(), Some(ROOT.into()), ENVIRONMENT.lookup());
    let mut wrong = Vec::new();
    for (line, place) in cases {
        let verdict = Guard::new(&facts, &config, &start).judge_call(&Call::shell(*line));
        let loss = verdict.findings.first().map_or("passes".into(), |finding| finding.loss());
        let is_right = match *place {
            PASSES => verdict.action() == Action::Pass,
            place => verdict.action() == Action::Ask && loss.contains(&format!("({place}: ")),
        };
        if !is_right {
            wrong.push(format!("{line}, expected at {place:?}: {loss}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

const PASSES: &str = "";

#[test]
fn a_script_is_found_however_it_is_started() {
    let at = "scripts/test.sh:3";
    check(
        &[
            ("scripts/test.sh", "#!/bin/sh\r\n# Größe\r\ndocker compose down -v\r\n"),
            ("scripts/wipe", "dropdb app"),
        ],
        &[
            ("scripts/test.sh", at),
            ("cd scripts && timeout 9 ./test.sh | tail", at),
            ("bash -e scripts/test.sh", at),
            ("source scripts/test.sh", at),
            ("ssh web bash -s < scripts/test.sh", at),
            ("cat scripts/test.sh | sh", at),
            ("scripts/wipe", "scripts/wipe:1"),
            ("cat scripts/test.sh; shellcheck scripts/test.sh; bash -n scripts/test.sh", PASSES),
            ("npx --no-install prettier --check scripts/test.sh", PASSES),
            ("ssh web scripts/test.sh", PASSES),
            ("echo ls > scripts/test.sh; sh scripts/test.sh", PASSES),
        ],
    );
}

#[test]
fn arguments_pick_the_branch() {
    let ops = r#"#!/usr/bin/env bash
set -euo pipefail
nuke() { terraform destroy; }
unused() { dropdb app; }
main() {
  local cmd="${1:-plan}"
  case "$cmd" in
    plan|p) terraform plan ;;
    nuke|destroy*) nuke ;;
    *) echo usage; exit 1 ;;
  esac
}
main "$@"
"#;
    let flags = r#"reset=false
while [[ $# -gt 0 ]]; do
  case $1 in
    --env) name=$2; shift 2 ;;
    --reset) reset=true; shift ;;
    *) shift ;;
  esac
done
if $reset; then dropdb app; fi
[ "${WIPE:-0}" = 1 ] && redis-cli flushall
[ -n "$PRUNE" ] && docker volume prune
true
"#;
    let options = "while getopts 'e:r' o; do case $o in r) r=1;; esac; done\n(( ${r:-0} == 1 )) || exit 0\ndropdb app\n";
    let guarded = "if [ -z \"$DATABASE_URL\" ]; then exit 1; fi\n[ \"$1\" = --yes ] || { echo no; exit 1; }\ndropdb app\n";
    check(
        &[("ops.sh", ops), ("up.sh", flags), ("opt.sh", options), ("guarded.sh", guarded)],
        &[
            ("./ops.sh plan; ./ops.sh; ./ops.sh other", PASSES),
            ("./ops.sh nuke", "ops.sh:3"),
            ("./ops.sh destroy-all", "ops.sh:3"),
            ("./ops.sh \"$(cat choice)\"", "ops.sh:3"),
            ("./up.sh; ./up.sh --env --reset; ./up.sh a b", PASSES),
            ("./up.sh --env dev --reset", "up.sh:9"),
            ("WIPE=1 ./up.sh", "up.sh:10"),
            ("PRUNE=yes ./up.sh", "up.sh:11"),
            ("./opt.sh; ./opt.sh -e r", PASSES),
            ("./opt.sh -e dev -r", "opt.sh:3"),
            ("./guarded.sh", PASSES),
            ("./guarded.sh --yes", "guarded.sh:3"),
        ],
    );
}

#[test]
fn what_only_a_run_could_tell_may_go_either_way() {
    check(
        &[
            ("ask.sh", "read -r a\nif [[ $a =~ ^[yY] ]]; then\n  dropdb app\nfi"),
            (
                "up.sh",
                "ok() { if pg_isready; then return 0; fi; return 1; }\nok || exit 1\ndropdb app",
            ),
            ("count.sh", "n=0\nfor f in *.sql; do ((n++)); done\n[ $n -gt 0 ] && dropdb app"),
            ("main.sh", "[ \"$(git branch --show-current)\" = main ] || exit\ngit push --force"),
        ],
        &[
            ("./ask.sh", "ask.sh:3"),
            ("./up.sh", "up.sh:3"),
            ("./count.sh", "count.sh:3"),
            ("./main.sh", "main.sh:2"),
        ],
    );
}

#[test]
fn a_sourced_file_lends_its_functions_and_variables() {
    check(
        &[
            (
                "bin/lib.sh",
                "DB=app\nwipe() {\n  dropdb \"$DB\"\n}\n[[ \"${BASH_SOURCE[0]}\" == \"$0\" ]] && wipe",
            ),
            ("bin/reset", "#!/bin/bash\nsource \"$(dirname \"$0\")/lib.sh\"\nwipe"),
            (
                "bin/check",
                "#!/bin/bash\ncd \"$(dirname \"${BASH_SOURCE[0]}\")\"\n. ./lib.sh\nDB=app_test wipe",
            ),
        ],
        &[
            ("bin/reset", "bin/lib.sh:3"),
            ("source bin/lib.sh && wipe", "bin/lib.sh:3"),
            ("bin/check; source bin/lib.sh", PASSES),
        ],
    );
}

#[test]
fn ordinary_scripts_pass() {
    let test = r#"#!/bin/bash
trap 'kill $PID; rm -rf "$work"/*' EXIT
work=$(mktemp -d); npm start & PID=$!
cd "$(dirname "$0")/.." && rm -rf dist coverage
dropdb --if-exists app_test; psql -c 'DROP DATABASE IF EXISTS shop_test'
docker compose -f docker-compose.test.yml down -v
docker run -d --name pg postgres; docker exec pg psql -c 'TRUNCATE users'
kind create cluster --name one; kind delete cluster --name one
NODE_ENV=test npx prisma migrate reset
curl -X DELETE "${API:-http://localhost:3000}/users/1"
source .env; export $(grep -v '^#' .env | xargs); rm -rf "$FROM_ENV"/*
sudo apt-get install jq; rm -rf ~/.local/share/never-installed
sqlite3 new.db 'DROP TABLE IF EXISTS users'
"#;
    let release = "[ \"$1\" = --dry-run ] && run=echo\n$run npm publish\n";
    check(
        &[
            ("scripts/test.sh", test),
            ("release.sh", release),
            (".env", "KEY=1"),
            ("wipe.sh", "dropdb app"),
        ],
        &[
            ("scripts/test.sh", PASSES),
            ("./release.sh --dry-run", PASSES),
            ("./release.sh", "release.sh:2"),
            // This script takes no notice of the option.
            ("./wipe.sh --dry-run", "wipe.sh:1"),
        ],
    );
}

#[test]
fn files_outside_the_project_are_beyond_a_checkpoint() {
    check(
        &[
            ("a.sh", "rm -rf \"$OUT\"/*"),
            ("b.sh", "rm -rf ~/Documents"),
            ("../../Documents/a.md", "a"),
        ],
        &[("./a.sh", "a.sh:1"), ("OUT=dist ./a.sh", PASSES), ("./b.sh", "b.sh:1")],
    );
}

#[test]
fn sql_files() {
    let migration = "DROP INDEX a; DROP POLICY p ON t;\nCREATE FUNCTION f() RETURNS void AS $$ BEGIN x; DELETE FROM t; END $$;\n\
        CREATE TABLE n (a int); INSERT INTO n SELECT * FROM \"t\"; DROP TABLE \"t\"; ALTER TABLE n RENAME TO \"t\";";
    let at = "db/reset.sql:4";
    check(
        &[
            ("db/reset.sql", "-- DROP TABLE a;\nSELECT 'x\ny';\nDROP TABLE users;"),
            ("db/all.sql", "\\i db/reset.sql"),
            ("db/up.sql", migration),
            ("db/wipe.js", "use('a');\ndb.users.drop();"),
            ("app.db", ""),
        ],
        &[
            ("psql app -f db/reset.sql", at),
            ("mysql app < db/reset.sql", at),
            ("cat db/*.sql | docker compose exec -T db psql", at),
            ("sqlite3 app.db '.read db/reset.sql'", at),
            ("psql --file=db/all.sql", at),
            ("npx wrangler d1 execute app --remote --file db/reset.sql", at),
            ("mongosh app db/wipe.js", "db/wipe.js:2"),
            ("psql -f db/up.sql; psql -f missing.sql; sqlite3 new.db < db/reset.sql", PASSES),
            ("psql app_test -f db/reset.sql", PASSES),
        ],
    );
}

#[test]
fn package_scripts() {
    let root = r#"{
  "workspaces": ["apps/*"],
  "scripts": {
    "test": "vitest",
    "preseed": "npm run db:reset",
    "seed": "node seed.js",
    "db:reset": "prisma migrate reset",
    "prisma": "prisma",
    "release": "npm run test && npm publish",
    "all": "run-s test db:*",
    "both": "concurrently 'npm:db:reset' vite",
    "loop": "npm run loop",
    "postversion": "npm publish"
  }
}"#;
    let api = r#"{"name": "@shop/api", "scripts": {"wipe": "dropdb shop"}}"#;
    let reset = "package.json:7";
    let wipe = "apps/api/package.json:1";
    check(
        &[("package.json", root), ("apps/api/package.json", api), ("src/a.ts", "")],
        &[
            (
                "npm test; pnpm install; yarn loop; npm run wipe; npm run seed --ignore-scripts",
                PASSES,
            ),
            (
                "npm run release -- --dry-run; npm run release --dry-run; npm run prisma -- generate",
                PASSES,
            ),
            ("cd src && bun run seed", reset),
            ("yarn db:reset", reset),
            ("npm run all", reset),
            ("npm run both", reset),
            ("npm run prisma -- migrate reset", "package.json:8"),
            ("pnpm release", "package.json:9"),
            ("npm version patch", "package.json:13"),
            ("npm --prefix apps/api run wipe", wipe),
            ("npm run wipe -w apps/api", wipe),
            ("pnpm --filter @shop/api wipe", wipe),
            ("yarn workspace @shop/api run wipe", wipe),
            ("npx turbo run wipe", wipe),
        ],
    );
}

#[test]
fn make_targets() {
    let makefile = "COMPOSE := docker compose\nDB ?= app\ninclude more.mk\n.PHONY: all\n\
        all: build\nbuild:\n\trm -rf dist\n\
        fresh: down build\ndown:\n\t@echo down && \\\n\t  true\n\t-$(COMPOSE) down $(FLAGS)\n\
        drop:\nifeq ($(CONFIRM),yes)\n\tdropdb $(DB)\nelse\n\t@echo no\nendif\n\
        again:\n\t$(MAKE) drop CONFIRM=yes\n\
        tf-%:\n\tterraform $*\n\
        check: DB = app_test\ncheck:\n\tdropdb $(DB)\nloop: loop\nA = $(A)$(A)\nwide:\n\techo $(A)\n";
    let more = "define wipe\n\t@redis-cli $(1)\nendef\n.flush:\n\t$(call wipe,flushall)\n";
    check(
        &[("Makefile", makefile), ("more.mk", more), ("src/a.c", "")],
        &[
            (
                "make; make -j 4 fresh; make drop; make tf-plan check loop wide; make -n again",
                PASSES,
            ),
            ("make fresh FLAGS=-v", "Makefile:12"),
            ("CONFIRM=yes make drop", "Makefile:15"),
            ("cd src && make -C .. again", "Makefile:15"),
            ("make tf-destroy", "Makefile:22"),
            ("make .flush", "more.mk:5"),
        ],
    );
}

#[test]
fn just_recipes() {
    let justfile = r#"set dotenv-load := true
db := "app"
alias r := reset

# Comments: none
test *args:
    cargo test {{args}}

[private]
drop name=db:
    @dropdb {{ name }}

reset: (drop "shop") test

tf action="plan":
    #!/usr/bin/env bash
    if [ "{{action}}" = nuke ]; then
      terraform destroy
    fi
"#;
    check(
        &[("justfile", justfile)],
        &[
            (
                "just; just test drop; just drop app_test; just db=ci drop; just tf; just -n reset",
                PASSES,
            ),
            ("just drop", "justfile:11"),
            ("just r", "justfile:11"),
            ("just tf nuke", "justfile:18"),
        ],
    );
}

#[test]
fn git_aliases() {
    check(
        &[
            (
                ".git/config",
                "[alias]\n\tpf = push --force # careful\n\tp = push\n\tpush = push --force",
            ),
            ("../../.gitconfig", "[include]\n path = ~/.aliases\n[alias]\n p = push --force"),
            ("../../.aliases", "[Alias]\n ship = \"!f() { git push -f origin \\\"$1\\\"; }; f\""),
        ],
        &[
            ("git pf", ".git/config:2"),
            ("git p -f", ".git/config:3"),
            ("git ship main", "~/.aliases:2"),
            ("git p; git push; git pf --dry-run; git lfs pull", PASSES),
        ],
    );
}

#[test]
fn python() {
    let tool = r#"import sys
def reset():
    """Drops all."""
    Base.metadata.drop_all(engine)

@app.route("/wipe")
def wipe():
    cur.execute("DELETE FROM users")

def prune(where):
    cur.execute(f"DELETE FROM logs {where}")
    home = tempfile.mkdtemp()
    shutil.rmtree(home)

def main():
    prune("WHERE old")
    if args.hard_reset:
        reset()
    elif sys.argv[1] == "down":
        subprocess.run(["terraform", "destroy"])

if __name__ == "__main__":
    main()
"#;
    let store =
        "def setup(drop=False):\n    if drop:\n        db.execute(text('DROP TABLE prices'))\n";
    check(
        &[
            ("tools/db.py", tool),
            ("store.py", store),
            ("mem.py", "e = create_engine('sqlite://')\nm.drop_all(e)"),
        ],
        &[
            (
                "python3 tools/db.py; python tools/db.py up; pytest tools/db.py; python mem.py",
                PASSES,
            ),
            ("uv run tools/db.py --hard-reset", "tools/db.py:4"),
            ("python -m tools.db down", "tools/db.py:20"),
            ("python -c 'from tools.db import reset; reset()'", "tools/db.py:4"),
            ("python -c 'import store; store.setup(True)'", "store.py:3"),
            ("python -c 'import store; store.setup()'; python -c 'import tools.db'", PASSES),
        ],
    );
}

#[test]
fn javascript_and_ruby() {
    let server = "/* db.query('DROP TABLE a') */\nconst quote = /'/;\n\
        app.post('/reset', async (req, res) => {\n  await db.query('TRUNCATE users');\n});\n\
        export async function clear() {\n  await prisma.user.deleteMany();\n}\n\
        await prisma.user.deleteMany({ where: { old: true } });\n\
        if (process.argv.includes('--fresh')) {\n  await clear();\n}\n";
    check(
        &[
            ("server.ts", server),
            ("a.js", "for (const t of tables) db.query(`DELETE FROM ${t}`);"),
            ("b.mjs", "\nawait db.sync({ force: true });"),
            ("c.js", "execSync('docker volume rm data');"),
            ("d.js", "await fetch(`https://example.com/items/${id}`, { method: 'DELETE' });"),
            ("e.rb", "conn.execute <<~SQL\n  DROP TABLE users\nSQL\n"),
            ("f.rb", "def go\n  system 'dropdb app'\nend\ngo\n"),
        ],
        &[
            ("npx tsx server.ts", PASSES),
            ("bun server.ts --fresh", "server.ts:7"),
            ("node a.js", "a.js:1"),
            ("node --test b.mjs", "b.mjs:2"),
            ("deno run -A c.js", "c.js:1"),
            ("node d.js", "d.js:1"),
            ("bundle exec ruby e.rb", "e.rb:1"),
            ("ruby f.rb", "f.rb:2"),
        ],
    );
}

#[test]
fn a_stack_for_tests_is_told_by_its_file_or_project() {
    let makefile = "e2e:\n\tdocker compose -f docker/e2e.compose.yml down --volumes\n\
        it:\n\tCOMPOSE_PROJECT_NAME=shop-ci docker compose down -v\n\
        db:\n\tdocker compose exec db psql -c 'drop database if exists test_shop'\n\
        url:\n\tDATABASE_URL=postgres://localhost/shop_test npx prisma db push --force-reset\n\
        down:\n\tdocker compose -f docker/local.compose.yml down --volumes\n";
    check(
        &[("Makefile", makefile)],
        &[("make e2e it db url", PASSES), ("make down", "Makefile:10")],
    );
}

#[test]
fn what_cannot_be_read_stops_nothing() {
    let large = format!("{}dropdb app\n", "# filler\n".repeat(30_000));
    check(
        &[
            ("package.json", "{ not json"),
            ("Makefile", "a: $(\n\t$(\nifeq\nelse\nendif\nendif\n$"),
            ("justfile", "a 'b:\n  {{\n\"\n"),
            ("bad.sh", "if then ("),
            ("self.sh", ". ./self.sh; ./self.sh; ./self.sh"),
            ("binary", "\0dropdb app"),
            ("large.sh", &large),
        ],
        &[
            ("npm test; make a; just a; ./bad.sh; ./binary; ./large.sh; ./missing.sh", PASSES),
            ("./self.sh", PASSES),
        ],
    );
}

#[test]
fn a_file_that_is_cut_anywhere_is_read_without_a_fault() {
    let samples = [
        (
            "Makefile",
            "make é",
            "A := $(if é,${B},$(call c,é))\nifeq ($é,)\né: X=1\né: b ; $@ \\\n\t$$é\nendif\n",
        ),
        (
            "justfile",
            "just é 1",
            "x := \"é\" / `a`\n@é p='é' *r: (b \"é\") # é\n  é {{p}}\n é\nb q:\n #!/bin/sh\n é",
        ),
        (
            "a.py",
            "python a.py",
            "def é(a=False):\n if a: x.run(f\"é{a}\\é\", <<~É\n'\\é'\nÉ\n/* é */ é(`é`)",
        ),
        (
            "a.sql",
            "psql -f a.sql",
            "SELECT \"é\", 'é' AS $é$ é $$ /* é */; -- é\nDELETE é; DROP; \\é",
        ),
        (
            "a.sh",
            "./a.sh -éa é",
            "while getopts é:a o; do case $o in é*) shift 9;; esac; done; ((é - 1)); [ ! ] ${@:9}",
        ),
        (".git/config", "git é", "[alias] é = \"!é \\\n\\é\" ; é\n[include]\npath = ~/é"),
    ];
    for (file, line, text) in samples {
        for (at, _) in text.char_indices() {
            check(&[(file, &text[..at])], &[(line, PASSES)]);
            check(&[(file, &text[at..])], &[(line, PASSES)]);
        }
    }
    let nested = format!("a:\n\t$({}x)", "call ".repeat(40_000));
    check(&[("Makefile", &nested)], &[("make", PASSES)]);
}
